//! Broadcasting an object whose size only the root knows: each rank of a binomial tree receives it and sends it on.

use super::Team;
use crate::call::Root;
use crate::messages::tree::Tree;
use tutti_base::Result;
use tutti_engine::{Engine, Envelope, ObjectSink, ObjectSource, Process, Request, Status};

impl Team {
    /// Starts to make every rank's `object` like the root's. If a rank fails, so do those that it would have served.
    pub fn start_object_broadcast<O>(&self, mut object: O, root: Root) -> Result<Request>
    where
        O: ObjectSource + ObjectSink + 'static,
    {
        let (engine, rank, size) = (self.engine(), self.rank(), self.size());
        let tag = self.twin().0.planner.next_sequence() as i32 & i32::MAX;
        // As in every collective, a source is an index among the receiver's peers, of which its own group comes first.
        let from = |source: usize| Envelope { context: self.context().collective(), source: source as i32, tag };
        let (parent, children) = match (root, self.remote()) {
            (Root::Here, Some(remote)) => (None, vec![(remote.get(0), from(remote.len() + rank))]),
            (Root::Rank(root), remote) => {
                let top = if remote.is_some() { 0 } else { root };
                let tree = Tree::at((rank + size - top) % size, top, size, 2);
                let children = tree.children().map(|(child, _)| (self.members().get(child), from(rank)));
                (tree.parent().or(remote.map(|_| size + root)), children.collect())
            }
            _ => return Ok(Request::COMPLETE),
        };
        let Some(parent) = parent else {
            return engine.spawn(self.context(), async move { serve(engine, &mut object, &children).await });
        };
        engine.start_deferred_receive(from(parent).into(), move |message| async move {
            match engine.receive_object(&mut object, message).await {
                Ok(_) => serve(engine, &mut object, &children).await.map(|()| Status::EMPTY),
                Err(mut error) => {
                    _ = serve(engine, &mut error, &children).await;
                    Err(error)
                }
            }
        })
    }
}

/// Sends to every child, whatever became of the ones before.
async fn serve(engine: &Engine, source: &mut dyn ObjectSource, children: &[(Process, Envelope)]) -> Result<()> {
    let mut result = Ok(());
    for &(child, envelope) in children {
        result = result.and(engine.send_object(source, child, envelope).await);
    }
    result
}

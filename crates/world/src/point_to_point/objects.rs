//! Users' own objects, by rank.

use super::Source;
use crate::Communicator;
use tutti_base::Result;
use tutti_engine::{ObjectSink, ObjectSource, Request, Status};

impl Communicator {
    /// Starts to send an object. It is described at once, and dropped before the request completes.
    pub fn start_object_send(
        &self,
        mut object: impl ObjectSource + 'static,
        to: Option<usize>,
        tag: i32,
    ) -> Result<Request> {
        let Some(to) = to else { return Ok(Request::COMPLETE) };
        let (engine, to, envelope) = (self.engine(), self.peer(to)?, self.envelope(self.rank(), tag)?);
        engine.spawn(self.context(), async move { engine.send_object(&mut object, to, envelope).await })
    }

    /// Starts to receive an object. It is prepared at the match, and dropped before the request completes.
    pub fn start_object_receive(
        &self,
        mut object: impl ObjectSink + 'static,
        source: Source,
        tag: Option<i32>,
    ) -> Result<Request> {
        let engine = self.engine();
        if source == Source::Null {
            return engine.completed(self.context(), Ok(Status::NULL));
        }
        let receive = move |message| async move { engine.receive_object(&mut object, message).await };
        engine.start_deferred_receive(self.pattern(source, tag)?.0, receive)
    }
}

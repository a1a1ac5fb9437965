//! Two ranks on the Rust API, with a message, an access to a window and a collective for a profile to find.

fn main() -> tutti::Result<()> {
    let world = tutti::init()?;
    let mut window = world.window::<u64>(3)?;
    if world.rank() == 0 {
        world.send(&[1.5f64; 100], 1, 0)?;
        window.lock_shared(1, |access| access.get(1, 0..3))?;
    } else {
        world.receive::<Vec<f64>>(0, 0)?;
    }
    world.all_reduce(1, tutti::Sum).map(drop)
}

//! Linux counts the processes that it kills for want of memory, and tells only root which they were.
//! So the count is read every little while, and a kill is put down to a script that ends just after.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::{Duration, Instant},
};

use crate::Ending;

const INTERVAL: Duration = Duration::from_secs(2);
/// The kernel picks the largest process.
const SMALLEST_VICTIM: u64 = 16 << 20;

pub(super) struct Watch {
    kills: Option<Arc<Mutex<Kills>>>,
    began: Instant,
}

struct Kills {
    count: u64,
    /// When each was noticed.
    unclaimed: Vec<Instant>,
}

fn count() -> Option<u64> {
    let counters = std::fs::read_to_string("/proc/vmstat").ok()?;
    counters.lines().find_map(|line| line.strip_prefix("oom_kill "))?.parse().ok()
}

fn up_to_date(kills: &Mutex<Kills>) -> MutexGuard<'_, Kills> {
    let mut kills = kills.lock().unwrap_or_else(PoisonError::into_inner);
    let count = count().unwrap_or(kills.count);
    let new = count.saturating_sub(std::mem::replace(&mut kills.count, count));
    kills.unclaimed.retain(|noticed| noticed.elapsed() < INTERVAL);
    kills.unclaimed.extend((0..new).map(|_| Instant::now()));
    kills
}

impl Watch {
    /// All scripts share one timer, which goes with the last of them.
    pub fn begin() -> Self {
        static SHARED: Mutex<Weak<Mutex<Kills>>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let kills = shared.upgrade().inspect(|kills| drop(up_to_date(kills))).or_else(|| {
            let kills = Arc::new(Mutex::new(Kills { count: count()?, unclaimed: Vec::new() }));
            *shared = Arc::downgrade(&kills);
            let weak = shared.clone();
            tokio::spawn(async move {
                loop {
                    tokio::time::sleep(INTERVAL).await;
                    let Some(kills) = weak.upgrade() else { return };
                    drop(up_to_date(&kills));
                }
            });
            Some(kills)
        });
        Self { kills, began: Instant::now() }
    }

    /// For a script that had a process killed.
    pub fn explains(&self, ending: &Ending) -> bool {
        let kills = self.kills.as_deref().filter(|_| ending.peak_bytes >= SMALLEST_VICTIM);
        kills.is_some_and(|kills| {
            up_to_date(kills).unclaimed.pop_if(|it| *it > self.began).is_some()
        })
    }
}

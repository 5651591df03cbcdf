//! Setup is the one script that is ever repeated unasked: once, after a full disk that Workbay has made room on.

use std::time::Duration;

use super::drive::Driver;
use crate::{blocking, wording};

const COMPLAINTS: [&str; 3] = ["ENOSPC", "No space left on device", "not enough space on the disk"];
const NEXT_TO_NOTHING: u64 = 1 << 20;
const PATIENCE_WITH_CHORES: Duration = Duration::from_secs(60);

impl Driver {
    fn free_space(&self) -> u64 {
        fs4::available_space(&self.context.workspace.path).unwrap_or(u64::MAX)
    }

    /// For a setup that has failed. Says whether it is worth another try.
    pub(super) async fn make_room(&self) -> bool {
        let (before, log) = (self.free_space(), blocking(|| self.console.last_lines(200)));
        if before >= NEXT_TO_NOTHING && !COMPLAINTS.iter().any(|it| log.contains(it)) {
            return false;
        }
        let logs: Vec<_> = {
            let model = self.engine.model();
            let runs =
                model.runs.iter().flat_map(|(id, runs)| runs.all().map(move |run| (id, run)));
            let ended = runs.filter(|(_, run)| !run.is_live() && !run.background);
            ended.map(|(id, run)| self.engine.layout.log(id, &run.instance)).collect()
        };
        // The script may have cleaned up after itself, so only a gain from here on counts.
        blocking(|| logs.iter().for_each(workbay_process::LogFile::shorten));
        self.engine.drop_spares();
        let chores = self
            .engine
            .until(|model| (model.thinning.is_empty() && model.chores == 0).then_some(()));
        _ = tokio::time::timeout(PATIENCE_WITH_CHORES, chores).await;
        let freed = self.free_space().saturating_sub(before);
        self.console.say(&match freed >= NEXT_TO_NOTHING {
            true => format!("The disk was full. Workbay has freed {} of its own, and runs setup once more.", wording::size(freed)),
            false => "The disk is full. Free some space, then run setup again; `workbay list --archived` shows what archives take.".to_owned(),
        });
        freed >= NEXT_TO_NOTHING
    }
}

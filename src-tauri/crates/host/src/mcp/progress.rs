//! Progress notifications for one request: rising, in order, and all before its answer.

use rmcp::model::ProgressNotificationParam;
use rmcp::service::{RequestContext, RoleServer};
use salver_core::tool::{Progress, ProgressReport};
use tokio::sync::mpsc;

/// Runs `work`, and sends what it reports if the request asked for that.
pub async fn reported<Work: Future>(
    context: &RequestContext<RoleServer>,
    work: impl FnOnce(Progress) -> Work,
) -> Work::Output {
    let Some(token) = context.meta.get_progress_token() else { return work(Progress::default()).await };
    let (sender, mut reports) = mpsc::unbounded_channel();
    let listener = sender.clone();
    let work = work(Progress::new(move |report| drop(listener.send(Some(report)))));
    // `None` marks the end of the reports. The channel may never close, since a tool may keep its `Progress` after it
    // has answered.
    let work = async {
        let output = work.await;
        let _ = sender.send(None);
        output
    };
    let send = async {
        let mut scale = Rising::default();
        while let Some(Some(report)) = reports.recv().await {
            let ProgressReport { done, total, message } = scale.place(report);
            let mut notification = ProgressNotificationParam::new(token.clone(), done).with_message(message);
            notification.total = total;
            if context.peer.notify_progress(notification).await.is_err() {
                break;
            }
        }
    };
    tokio::join!(work, send).0
}

/// MCP's progress must rise, while each stage of a call (planning, waiting, applying) counts from its own zero.
#[derive(Default)]
struct Rising {
    last: Option<f64>,
    offset: f64,
}

impl Rising {
    fn place(&mut self, report: ProgressReport) -> ProgressReport {
        if let Some(last) = self.last.filter(|last| report.done + self.offset <= *last) {
            self.offset = last + 1.0 - report.done;
        }
        let done = *self.last.insert(report.done + self.offset);
        ProgressReport { done, total: report.total.map(|total| total + self.offset), ..report }
    }
}

#[test]
fn a_later_stage_goes_on_from_where_the_last_one_ended() {
    let mut scale = Rising::default();
    let reports = [(0.0, None), (5.0, None), (0.0, Some(2.0)), (1.0, Some(2.0)), (1.0, Some(2.0)), (2.0, Some(2.0))];
    let placed = reports.map(|(done, total)| scale.place(ProgressReport { done, total, message: String::new() }));
    assert_eq!(
        placed.map(|report| (report.done, report.total)),
        [(0.0, None), (5.0, None), (6.0, Some(8.0)), (7.0, Some(8.0)), (8.0, Some(9.0)), (9.0, Some(9.0))]
    );
}

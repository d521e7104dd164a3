//! A gate with one scratch vault, driven without `await`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use salver_core::caller::Caller;
use salver_core::clock::Clock;
use salver_core::gate::{Gate, Origin};
use salver_core::home::Home;
use salver_core::journal::ChainHint;
use salver_core::undo::{StepState, UndoReport};
use salver_core::{Result, Services};
use serde_json::Value;

use crate::obsidian::Obsidian;

/// Each file's bytes by its path, and `None` for each folder.
pub type Snapshot = BTreeMap<String, Option<Vec<u8>>>;

pub struct Rig {
    pub vault: PathBuf,
    gate: Gate,
    chain_id: parking_lot::Mutex<String>,
    runtime: tokio::runtime::Runtime,
    pub scratch: tempfile::TempDir,
}

impl Rig {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let (scratch, runtime) = (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
        let (vault, home) = (scratch.path().join("vault"), Home::at(&scratch.path().join("home")).unwrap());
        std::fs::create_dir(&vault).unwrap();
        for (path, text) in files {
            std::fs::create_dir_all(vault.join(path).parent().unwrap()).unwrap();
            std::fs::write(vault.join(path), text).unwrap();
        }
        home.create().unwrap();
        std::fs::write(home.settings_file(), "[vault]\nroots = ['../vault']").unwrap();
        let gate = runtime.block_on(async {
            let services = Services::open(home, Clock::system(), &[]).unwrap();
            Gate::open(services.clone(), vec![Arc::new(Obsidian::open(&services))]).await.unwrap()
        });
        Self { vault, gate, chain_id: Default::default(), runtime, scratch }
    }

    /// All in one chain. What asks is approved.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let origin = Origin::new(Caller::stdio(), ChainHint::Conversation("test".into()));
        self.runtime.block_on(async {
            let name = format!("Obsidian_{tool}");
            let answer = self.gate.call(Origin { hold: Some(Duration::ZERO), ..origin }, &name, arguments).await;
            *self.chain_id.lock() = answer.chain_id;
            let output = match answer.result {
                Err(error) if error.code == salver_core::Code::PendingApproval => {
                    let approval = self.gate.approve(&error.approval_id.unwrap(), "tester").await?;
                    approval.error.map_or(Ok(approval.output.unwrap_or_default()), Err)?
                }
                result => result?,
            };
            Ok(serde_json::from_str(&output.to_text())?)
        })
    }

    pub fn undo_chain(&self) -> UndoReport {
        let chain_id = self.chain_id.lock().clone();
        let report = self.runtime.block_on(self.gate.undo(&chain_id, "tester")).unwrap();
        assert_eq!(report.count(StepState::Undone), report.steps.len(), "{report:#?}");
        report
    }

    pub fn text(&self, path: &str) -> String {
        std::fs::read_to_string(self.vault.join(path)).unwrap()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.runtime.block_on(self.gate.close());
    }
}

/// Follows no link.
pub fn snapshot(root: &Path) -> Snapshot {
    let (mut found, mut folders) = (Snapshot::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().unwrap().map(Result::unwrap) {
            let name = entry.path().strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
            found.insert(name, entry.file_type().unwrap().is_file().then(|| std::fs::read(entry.path()).unwrap()));
            folders.extend(entry.file_type().unwrap().is_dir().then(|| entry.path()));
        }
    }
    found
}

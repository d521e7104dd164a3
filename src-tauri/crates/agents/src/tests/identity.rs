//! Whose records are whose, as files are edited by hand.

use salver_core::db::rows;

use super::*;
use crate::folder::TABLES;

impl Rig {
    /// Puts files in the folder, as pairs of a name and an id, and removes all others.
    fn lay_out(&self, files: &[(&str, &str)]) {
        let folder = self.home.path().join("agents");
        let present = std::fs::read_dir(&folder).unwrap().map(|item| item.unwrap().path());
        present.filter(|path| path.is_file()).for_each(|path| std::fs::remove_file(path).unwrap());
        for (name, id) in files {
            std::fs::write(folder.join(format!("{name}.md")), format!("---\nagent_id: {id}\n---\nWork.\n")).unwrap();
        }
    }

    /// Each agent's id, with how many runs it has had.
    async fn pasts(&self) -> String {
        let mut pasts = Vec::new();
        for AgentView { id, .. } in self.agents.list().await.unwrap() {
            pasts.push(format!("{id} {}", self.agents.runs(Some(id.clone()), None, 0, 1).await.unwrap().1));
        }
        pasts.join(", ")
    }

    /// The agent a has had one run, and the agent b two.
    async fn with_two_agents() -> Self {
        let rig = Self::at("2027-01-04T09:00:00Z").await;
        rig.lay_out(&[("one", "a"), ("two", "b")]);
        for id in ["a", "b", "b"] {
            rig.agents.wait(&rig.agents.run_now(id, None).await.unwrap().id).await.unwrap();
        }
        // A run reads the folder once more after its end, which must not find it half laid out.
        rig.restart().await
    }
}

#[tokio::test]
async fn records_follow_an_id_that_changes_in_its_file() {
    type Layout = &'static [(&'static str, &'static str)];
    let cases: [(&[Layout], &str); 9] = [
        (&[&[("one", "c"), ("two", "b")]], "b 2, c 1"),
        (&[&[("moved", "a"), ("two", "b")], &[("moved", "c"), ("two", "b")]], "b 2, c 1"),
        (&[&[("one", "b"), ("two", "a")]], "a 1, b 2"),
        (&[&[("one", "c"), ("one copy", "a"), ("two", "b")]], "a 1, b 2, c 0"),
        (&[&[("one", "a"), ("two", "a")], &[("one", "a"), ("two", "c")]], "a 1, c 2"),
        (&[&[("one", "b"), ("two", "b")], &[("one", "c"), ("two", "b")]], "b 2, c 1"),
        (&[&[("one", "c\nbroken: ["), ("two", "b")]], "a 1, b 2"),
        (&[&[("one", "a")], &[("one", "b")]], "b 1"),
        (&[&[("one", "c")], &[("from a backup", "a")]], "a 1"),
    ];
    for (layouts, expected) in cases {
        for is_closed in [false, true] {
            let mut rig = Rig::with_two_agents().await;
            for layout in layouts {
                rig.lay_out(layout);
                if is_closed {
                    rig = rig.restart().await;
                }
                rig.agents.reload().await;
            }
            assert_eq!(rig.pasts().await, expected, "{layouts:?}");
        }
    }
}

#[tokio::test]
async fn a_file_that_was_away_keeps_its_past_and_one_that_was_deleted_passes_none_on() {
    let rig = Rig::with_two_agents().await;
    rig.agents.delete("b").await.unwrap();
    rig.lay_out(&[]);
    assert_eq!(rig.pasts().await, "");
    rig.lay_out(&[("one", "a"), ("two", "b")]);
    assert_eq!(rig.pasts().await, "a 1, b 0");
    assert_eq!(rig.agents.runs(Some("deleted b".into()), None, 0, 1).await.unwrap().1, 2);
}

#[tokio::test]
async fn a_rename_knows_every_table_that_names_an_agent() {
    let rig = Rig::at("2027-01-04T09:00:00Z").await;
    let sql = "SELECT own.name FROM sqlite_schema own, pragma_table_info(own.name) column
               WHERE own.type = 'table' AND column.name = 'agent_id' ORDER BY 1";
    let found = rig.agents.services.db.read(|db| rows(db, sql, [], |row| row.get::<_, String>(0))).await.unwrap();
    let mut moved = [TABLES.as_slice(), &["runs", "agent_drafts"]].concat();
    moved.sort_unstable();
    assert_eq!(found, moved);
}

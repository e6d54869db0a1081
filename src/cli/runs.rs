//! The runs of a benchmark. Each is a process of its own, so its memory can be measured and its failure harms no other.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use sameas::benchmark::Cost;
use sameas::{Error, Link, LinkWriter, Result, Staged};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

/// What a finished run leaves beside its links. It is only a cache: a run whose record differs is repeated.
#[derive(Serialize, Deserialize)]
struct Record {
    /// All that the result depends on.
    inputs: Vec<String>,
    cost: Cost,
}

/// One run of `link`, and the folder that keeps its files.
pub struct Run {
    pub folder: PathBuf,
}

/// How this program was started: its own file, or Python and a script.
fn program() -> Vec<OsString> {
    let is_own = |argument: &OsString| argument == "benchmark" || argument.to_string_lossy().starts_with("--threads");
    std::env::args_os().take_while(|argument| !is_own(argument)).collect()
}

/// Changes when the file does.
fn stamp(file: &Path) -> String {
    fs::metadata(file).map(|about| format!("{} bytes, {:?}", about.len(), about.modified().ok())).unwrap_or_default()
}

impl Run {
    pub fn file(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    /// Links with these `arguments`, unless that was done before. `announce` is called if it was not.
    pub fn finish(&self, arguments: &[String], seeds: &[Link], announce: impl FnOnce()) -> Result<Cost> {
        let failed = |source| Error::Io { file: self.folder.display().to_string(), source };
        let mut seed_table = Vec::new();
        LinkWriter::write_ranking(seeds, "confidence", None, &mut seed_table).map_err(failed)?;
        let mut inputs =
            Vec::from_iter(arguments.iter().map(|argument| format!("{argument} {}", stamp(Path::new(argument)))));
        inputs.extend([env!("CARGO_PKG_VERSION").into(), stamp(&std::env::current_exe().unwrap_or_default())]);
        let record =
            fs::read(self.file("run.json")).ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
        let has_same_seeds = fs::read(self.file("seeds.tsv")).is_ok_and(|earlier| earlier == seed_table);
        let has_output = ["links.tsv", "candidates.tsv"].iter().all(|name| self.folder.join(name).exists());
        if let Some(record) = record.filter(|record| record.inputs == inputs && has_same_seeds && has_output) {
            return Ok(record.cost);
        }

        announce();
        fs::create_dir_all(&self.folder).map_err(failed)?;
        fs::write(self.file("run.json"), "")
            .and_then(|()| fs::write(self.file("seeds.tsv"), seed_table))
            .map_err(failed)?;
        let program = program();
        let mut command = Command::new(&program[0]);
        command
            .args(&program[1..])
            .args(["--threads", &rayon::current_num_threads().to_string(), "link"])
            .args(arguments);
        command.args(["-o", &self.file("links.tsv"), "--candidates", &self.file("candidates.tsv")]);
        if !seeds.is_empty() {
            command.args(["--seeds", &self.file("seeds.tsv")]);
        }
        let (log, start) = (File::create(self.file("log.txt")).map_err(failed)?, Instant::now());
        let outcome = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log)
            .spawn()
            .and_then(|mut child| child.wait4())
            .map_err(failed)?;
        if !outcome.status.success() {
            let log = fs::read_to_string(self.file("log.txt")).unwrap_or_default();
            let message = log.lines().find_map(|line| line.strip_prefix("error: "));
            return Err(Error::Input(
                message.map_or_else(|| format!("it ended with {}", outcome.status), str::to_owned),
            ));
        }
        let used = outcome.rusage;
        let cost = Cost {
            seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: (used.utime + used.stime).as_secs_f64(),
            megabytes: used.maxrss as f64 / f64::from(1 << 20),
        };
        Staged::new(&self.folder.join("run.json"), |out| Ok(serde_json::to_writer(out, &Record { inputs, cost })?))?
            .commit()?;
        Ok(cost)
    }
}

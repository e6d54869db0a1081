//! How many queries a second `sameas serve` answers, and how long they wait:
//! `cargo bench --bench service -- [INDEX SHEET.csv PROPERTY]`.
//!
//! The sheet has a name and a value of the property in each row. With no arguments, the data is generated.

#[path = "../tests/common/world.rs"]
mod world;

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

const SAMEAS: &str = env!("CARGO_BIN_EXE_sameas");
const PEOPLE: usize = 750_000;
const DURATION: Duration = Duration::from_secs(8);
/// How many clients ask at once, and how many queries are in each request. OpenRefine sends ten.
const LOADS: [(usize, usize); 3] = [(1, 1), (4, 1), (2, 10)];

type Rows = Vec<(String, String)>;

/// Asks until the time is up, and gives the seconds that each request took.
fn ask(url: &str, property: &str, rows: &[(String, String)], batch: usize) -> Result<Vec<f64>, ureq::Error> {
    let (agent, start, mut waits) = (ureq::agent(), Instant::now(), Vec::new());
    for rows in rows.chunks_exact(batch).cycle().take_while(|_| start.elapsed() < DURATION) {
        let query = |(name, value): &(String, String)| json!({ "query": name, "properties": [{ "pid": property, "v": value }] });
        let queries: serde_json::Value =
            rows.iter().enumerate().map(|(at, row)| (format!("q{at}"), query(row))).collect();
        let sent = Instant::now();
        agent.post(url).send_form([("queries", queries.to_string())])?.body_mut().read_to_vec()?;
        waits.push(sent.elapsed().as_secs_f64());
    }
    Ok(waits)
}

/// An index of half a million people, and rows of which half have a partner there.
fn generated(folder: &std::path::Path) -> Result<(String, Rows, String), Box<dyn Error>> {
    let ([_, target], index) = (world::write_pair(folder, PEOPLE)?, folder.join("target.index"));
    Command::new(SAMEAS).arg("index").arg(target).arg("-o").arg(&index).status()?;
    let row = |number: usize| {
        let world::Person { name, born: [year, month, day], .. } = world::Person::new(number);
        (name, format!("{year}-{month:02}-{day:02}"))
    };
    Ok((index.display().to_string(), (0..2 * PEOPLE / 3).step_by(100).map(row).collect(), "p2".into()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let folder = tempfile::tempdir()?;
    let (index, rows, property) = match &arguments[..] {
        [index, sheet, property] => {
            (index.clone(), csv::Reader::from_path(sheet)?.deserialize().collect::<Result<_, _>>()?, property.clone())
        }
        _ => generated(folder.path())?,
    };
    let mut server = Command::new(SAMEAS).args(["serve", &index, "--port", "0"]).stdout(Stdio::piped()).spawn()?;
    let url = BufReader::new(server.stdout.take().ok_or("no output")?).lines().next().ok_or("no address")??;
    println!("clients  batch  queries/s  median ms  slowest 1% ms");
    let measured = LOADS.into_iter().try_for_each(|(clients, batch)| {
        let (start, shares) = (Instant::now(), rows.chunks(rows.len().div_ceil(clients)));
        let waits = std::thread::scope(|scope| {
            let clients: Vec<_> = shares.map(|rows| scope.spawn(|| ask(&url, &property, rows, batch))).collect();
            clients.into_iter().filter_map(|client| client.join().ok()).collect::<Result<Vec<_>, _>>()
        });
        let mut waits = waits?.concat();
        waits.sort_by(f64::total_cmp);
        let rate = (waits.len() * batch) as f64 / start.elapsed().as_secs_f64();
        let [median, slowest] = [50, 99].map(|percent| 1e3 * waits[waits.len() * percent / 100]);
        println!("{clients:>7}{batch:>7}{rate:>11.0}{median:>11.1}{slowest:>15.1}");
        Ok::<(), ureq::Error>(())
    });
    server.kill()?;
    server.wait()?;
    Ok(measured?)
}

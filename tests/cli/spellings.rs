//! The world's spellings of one value agree, and values that only look alike do not.

use std::fmt::Write;

use fastrand::Rng;

use crate::harness::{Lab, assert_f1, truth};
use crate::planted::coined;
use crate::world::iri;

const PREFIXES: &str = "@prefix : <http://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n";

/// Turtle for a plain text, or for a literal or an IRI that is Turtle already.
fn term(value: &str) -> String {
    if value.starts_with('"') || value.ends_with('>') { value.to_owned() } else { format!("\"\"\"{value}\"\"\"") }
}

/// Writes one record for each row to both graphs. `fields` gives the Turtle that follows each side's subject.
fn write(lab: &Lab, rows: usize, fields: impl Fn(usize, usize) -> String) {
    for (side, name) in ["a", "b"].into_iter().enumerate() {
        let mut text = PREFIXES.to_owned();
        (0..rows).for_each(|row| writeln!(text, "<{}> {} .", iri(name, row), fields(side, row)).unwrap());
        lab.write(&format!("{name}.ttl"), text);
    }
}

/// The rows of two columns whose records are kept apart by `--must-match`, though their names are the same.
fn differing(rows: &[[impl AsRef<str>; 2]]) -> Vec<usize> {
    let lab = Lab::new();
    write(&lab, rows.len(), |side, row| format!(":name {:?} ; :value {}", coined(row), term(rows[row][side].as_ref())));
    let is_kept_apart = |&row: &usize| {
        let ends = format!("{} {}", iri("a", row), iri("b", row));
        let explained = lab.json(&format!("explain a.ttl b.ttl {ends} --model none --must-match value=value"));
        explained[0]["verdict"].as_str().unwrap().contains("must match")
    };
    (0..rows.len()).filter(is_kept_apart).collect()
}

/// Each pair stands alone, so that no column helps to read it.
fn assert_verdicts(agreeing: &[[&str; 2]], different: &[[&str; 2]]) {
    let judged = agreeing.iter().map(|pair| (pair, true)).chain(different.iter().map(|pair| (pair, false)));
    let wrong = Vec::from_iter(judged.filter(|&(pair, agrees)| differing(&[*pair]).is_empty() != agrees));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn dates_agree_where_they_may_mean_one_day() {
    let agreeing = [
        [r#""-0099"^^xsd:gYear"#, "100 BC"],
        ["-0100-00-00T00:00:00Z", "100 v. Chr."],
        ["44 p.n.e.", "44 av. J.-C."],
        ["+1871-01-01T00:00:00.000+00:00", "1871-07-10"],
        ["1871-07?", "10 juillet 1871"],
        ["187X", "1871-07-10"],
        ["1871-21", "1871"],
        ["1870/1875", "1871-07-10"],
        ["[1870..1875]", "1874"],
        ["1870s", "1871"],
        ["XIXe siècle", "1871"],
        ["18710710", "10.VII.1871"],
        ["10 июля 1871 г.", "10. heinäkuuta 1871"],
        ["10 Temmuz 1871", "1871. július 10."],
        ["١٠ يوليو ١٨٧١", "10 de julho de 1871"],
        ["明治四年七月十日", "1871년 7월 10일"],
        [r#""3 listopada 1871"@hr"#, "1871-10-03"],
    ];
    let different = [
        [r#""-0099"^^xsd:gYear"#, "1871"],
        [r#""-0099"^^xsd:gYear"#, "99 BC"],
        ["186X", "1871"],
        ["1860-1865", "1871"],
        ["18th century", "1871"],
        ["18710711", "1871-07-10"],
        ["10 lipca 1871", "1871-06-10"],
        ["10 Ιουλίου 1871", "1871-08-10"],
        ["昭和4年7月10日", "1871-07-10"],
        [r#""3 listopada 1871"@pl"#, "1871-10-03"],
        ["1900-01-01", "1871-07-10"],
    ];
    assert_verdicts(&agreeing, &different);
}

#[test]
fn amounts_keep_their_signs_bounds_and_units() {
    let agreeing = [
        ["2 GW", "2000 MW"],
        ["250 µM", "0.25 mM"],
        ["1013 hPa", "101.3 kPa"],
        ["2.4 ghz", "2400 MHz"],
        ["212 °F", "100 °C"],
        ["−7", "-7.0"],
        ["≤ 7", "<=7"],
        ["7,50 €", "EUR 7.5"],
        ["£7", "7"],
        ["१२३", "123"],
        ["12,34,567", "1 234 567"],
    ];
    let different = [
        ["3 mV", "3 MV"],
        ["3 nM", "3 nm"],
        ["heater, 3 mW", "heater, 3 MW"],
        ["store at -80 °C", "store at 80 °C"],
        ["<7", "7"],
        ["<7 mg", ">7 mg"],
        ["£7", "¥7"],
        ["7 USD", "7 CAD"],
    ];
    assert_verdicts(&agreeing, &different);
}

#[test]
fn points_agree_across_notations_and_reference_systems() {
    let sydney = "POINT(151.215 -33.857)";
    let agreeing = [
        ["33°51′25.2″S 151°12′54″E", sydney],
        ["E 151° 12.9', S 33° 51.42'", sydney],
        ["geo:-33.857,151.215,4;u=10", sydney],
        ["-33,8570; 151,2150", sydney],
        [r#"{"type": "Point", "coordinates": [151.215, -33.857]} "#, sydney],
        ["<http://www.opengis.net/def/crs/EPSG/0/4283> POINT(-33.857 151.215)", sydney],
        // The worked example of the Ordnance Survey's guide to coordinate systems.
        ["SRID=27700;POINT(651409.792 313177.448)", "52°39′28.8282″N 1°42′57.8663″E"],
    ];
    let different = [["33°51′25.2″N 151°12′54″E", sydney], ["SRID=4326;POINT(-151.215 -33.857)", sydney]];
    assert_verdicts(&agreeing, &different);
}

#[test]
fn an_identifier_is_one_bare_prefixed_and_as_an_address() {
    let agreeing = [
        ["2950159", "<https://sws.geonames.org/2950159/>"],
        ["geonames:2950159", "https://sws.geonames.org/2950159/"],
        ["Q64", "<http://www.wikidata.org/entity/Q64>"],
        ["n 79021164", "http://id.loc.gov/authorities/names/n79021164"],
        ["4005728-8", "https://d-nb.info/gnd/4005728-8"],
        ["ISNI 0000 0004 0123 456X", "0000-0004-0123-456X"],
        ["000000040123456X", "https://isni.org/isni/000000040123456X"],
        ["17", "https://museum.example/object?id=17"],
        ["MDA-MB-231", "MDAMB231"],
    ];
    let different = [
        ["2950158", "<https://sws.geonames.org/2950159/>"],
        ["viaf:2950159", "https://sws.geonames.org/2950159/"],
        ["https://one.example/17", "https://other.example/17"],
        ["K-1-23", "K-12-3"],
    ];
    assert_verdicts(&agreeing, &different);
}

#[test]
fn two_names_in_one_script_are_compared_in_it() {
    let agreeing = [
        ["Göthe", "Goethe"],
        ["Göthe", "Gothe"],
        ["Århus", "Aarhus"],
        ["第二十三中学", "第23中学"],
        ["臺灣銀行", "台湾银行"],
        ["Αθήνα", "ΑΘΗΝΑ"],
        ["Орёл", "Орел"],
        ["Казань", "Kazan"],
    ];
    let different =
        [["山西", "陕西"], ["海南", "南海"], ["Goethe", "Gothe"], ["угол", "уголь"], ["(+)-menthol", "(−)-menthol"]];
    assert_verdicts(&agreeing, &different);
}

#[test]
fn a_column_settles_its_ambiguous_values() {
    // The last row of each is right only if the rows before it were heeded.
    let columns: [&[[&str; 2]]; 4] = [
        &[["25/12/1990", "12/25/1990"], ["03/04/1991", "04/03/1991"], ["05/06/1992", "05/06/1992"]],
        &[["1,5", "1.5"], ["2,25", "2.25"], ["1,250", "1.25"], ["3,125", "3125"]],
        &[["1 stycznia 1990", "1990-01-01"], ["2 lutego 1991", "1991-02-02"], ["3 listopada 1992", "1992-10-03"]],
        &[["1 siječnja 1990", "1990-01-01"], ["2 veljače 1991", "1991-02-02"], ["3 listopada 1992", "1992-11-03"]],
    ];
    for rows in columns {
        assert_eq!(differing(rows), [rows.len() - 1], "{rows:?}");
    }
}

#[test]
fn a_placeholder_is_known_by_its_use() {
    let day = |row: usize| format!("19{:02}-03-{:02}", row + 10, row % 28 + 1);
    for placeholder in ["1900-01-01", "1111-11-11", "b.d.", "unknown"] {
        let rows =
            Vec::from_iter((0..36).map(|row| [if row < 12 { placeholder.to_owned() } else { day(row) }, day(row)]));
        assert_eq!(differing(&rows), [0; 0], "{placeholder}");
    }
    let lab = Lab::new();
    let title = |row: usize| ["Missing", "Unknown", "None"].get(row).map_or(coined(row), |&title| title.to_owned());
    write(&lab, 40, |_, row| format!(":title {:?}", title(row)));
    assert_eq!(lab.link("a.ttl b.ttl"), truth(0..40));
}

/// Random values of each kind, each in two random spellings. In every other row the second is another value.
#[test]
fn any_two_spellings_of_a_random_value_agree() {
    type Spelling = fn(u32) -> String;
    fn day(number: u32) -> (u32, usize, u32) {
        (1500 + number / 336 % 500, (number / 28 % 12) as usize + 1, number % 28 + 1)
    }
    fn month(names: &str, number: u32) -> &str {
        names.split(' ').nth(day(number).1 - 1).unwrap()
    }
    fn place(number: u32) -> [f64; 2] {
        [f64::from(number % 9000) / 100.0 + 0.005, f64::from(number % 17_000) / 100.0 + 0.005]
    }
    fn minutes(angle: f64) -> String {
        format!("{}°{:.2}′", angle.trunc(), angle.fract() * 60.0)
    }
    const CZECH: &str = "ledna února března dubna května června července srpna září října listopadu prosince";
    const DUTCH: &str = "januari februari maart april mei juni juli augustus september oktober november december";
    let kinds: [&[Spelling]; 5] = [
        &[
            |n| format!("{}-{:02}-{:02}", day(n).0, day(n).1, day(n).2),
            |n| format!("{}{:02}{:02}", day(n).0, day(n).1, day(n).2),
            |n| format!("{}.{}.{}", day(n).2, day(n).1, day(n).0),
            |n| format!("{}年{}月{}日", day(n).0, day(n).1, day(n).2),
            |n| format!("\"{}. {} {}\"@cs", day(n).2, month(CZECH, n), day(n).0),
            |n| format!("{} {} {}", day(n).2, month(DUTCH, n), day(n).0),
        ],
        &[
            |n| format!("-{n}.5"),
            |n| format!("−{},{:03}.50", n / 1000, n % 1000),
            |n| format!("-{}.{:03},5", n / 1000, n % 1000),
            |n| format!("-{} {:03},5", n / 1000, n % 1000),
        ],
        &[|n| format!("{n} mg"), |n| format!("{}.{:03}0 g", n / 1000, n % 1000), |n| format!("{n}000µg")],
        &[
            |n| format!("{:.3}, -{:.3}", place(n)[0], place(n)[1]),
            |n| format!("SRID=4326;POINT(-{:.3} {:.3})", place(n)[1], place(n)[0]),
            |n| format!("{}N {}W", minutes(place(n)[0]), minutes(place(n)[1])),
        ],
        &[
            |n| format!("AB{n}"),
            |n| format!("AB-{}-{:03}", n / 1000, n % 1000),
            |n| format!("https://id.example/AB{n}"),
        ],
    ];
    let random = &mut Rng::with_seed(28);
    for spellings in kinds {
        let mut row = |row: u32| {
            let number = random.u32(100_000..999_000);
            [number, number + row % 2].map(|number| random.choice(spellings).unwrap()(number))
        };
        let rows = Vec::from_iter((0..40).map(&mut row));
        assert_eq!(differing(&rows), Vec::from_iter((1..40).step_by(2)), "{rows:#?}");
    }
}

#[test]
fn intervals_link_by_their_overlap() {
    let lab = Lab::new();
    write(&lab, 1000, |side, row| {
        // The second half of each graph is its own.
        let gene = &mut Rng::with_seed(if row < 500 { row } else { row + 1000 * side } as u64);
        let (chromosome, start, length) = (gene.u32(1..=12), gene.u32(1000..30_000_000), gene.u32(500..8000));
        let shift = &mut Rng::with_seed((2 * row + side) as u64);
        let [start, end] = [start, start + length].map(|end| end + shift.u32(..40));
        let [a, b, c] = [["chromosome", "start", "end"], ["chr", "p", "q"]][side];
        format!(":{a} \"chr{chromosome}\" ; :{b} {start} ; :{c} {end}")
    });
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..500), 0.98);
}

#[test]
fn two_columns_are_a_point_whatever_they_are_called() {
    for source in [["lat", "lon"], ["y", "x"]] {
        let lab = Lab::new();
        write(&lab, 200, |side, row| {
            let random = &mut Rng::with_seed(row as u64);
            let (north, east) = (47.0 + 8.0 * random.f32() + 0.002 * side as f32, 6.0 + 9.0 * random.f32());
            let [a, b] = [source, ["Hochwert", "Abszisse"]][side];
            format!(":name {:?} ; :{a} {north:.5} ; :{b} {east:.5}", coined(row / 2))
        });
        assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..200), 0.99);
        let card = lab.ok(&format!("explain a.ttl b.ttl {} {} --model none", iri("a", 0), iri("b", 0))).out;
        assert!(card.contains("m apart"), "{card}");
    }
}

#[test]
fn the_summary_names_a_column_that_could_not_be_read() {
    let lab = Lab::new();
    write(&lab, 20, |side, row| {
        let value = [format!("{} Brumaire 1799", row + 1), format!("SRID=999999;POINT({row}.5 3.5)")];
        format!(":name {:?} ; :value {:?}", coined(row), value[side])
    });
    let summary = lab.ok("link a.ttl b.ttl --model none -o links.tsv").err;
    assert!(summary.contains("The source's value looks like dates"), "{summary}");
    assert!(summary.contains("The target's value looks like points"), "{summary}");
}

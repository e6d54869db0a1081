//! What a person decided stays with its row, or is reported. It never lands on another.

use std::collections::BTreeMap;

use crate::harness::Lab;
use crate::planted::coined;
use crate::sheets::{column, corrected};

const NO_MODEL: &str = "--model none";

fn table(header: &str, rows: &[Vec<String>]) -> String {
    rows.iter().fold(format!("{header}\n"), |text, row| text + &row.join(",") + "\n")
}

#[test]
fn a_stored_link_follows_its_row_through_random_edits() {
    // Relatives stand next to each other, and have all but their given name in common.
    let name = |person: usize| format!("{} {}", coined(person), coined(1000 + person / 3));
    let row = |id: usize, person: usize| vec![id.to_string(), name(person), coined(2000 + person / 6)];
    let (lab, random) = (Lab::new(), &mut fastrand::Rng::with_seed(27));
    let targets = Vec::from_iter((0..60).map(|person| vec![format!("http://b.example/{person}"), name(person)]));
    lab.write("a.csv", table("id,name,town", &Vec::from_iter((0..60).map(|person| row(person + 1, person)))));
    lab.write("b.csv", table("id,name", &targets)).ok(&format!("link a.csv b.csv {NO_MODEL} -o old.tsv"));
    // With nothing left to compare, only the stored links can link.
    lab.write("b.csv", table("id,code", &Vec::from_iter(targets.iter().map(|row| vec![row[0].clone(), "x".into()]))));
    let (mut kept, mut present) = (0, 0);
    for _ in 0..30 {
        let mut people = Vec::from_iter((0..60).map(|person| (person, row(person + 1, person))));
        for _ in 0..3 {
            let at = random.usize(..people.len());
            match random.u8(..6) {
                0 => people.insert(at, (99, row(random.usize(100..100_000), random.usize(60..900)))),
                1 => _ = people.remove(at),
                2 => people.sort_by(|a, b| a.1[1].cmp(&b.1[1])),
                3 => (1..).zip(&mut people).for_each(|(id, person)| person.1[0] = id.to_string()),
                4 => people[at].1[2] = "elsewhere".into(),
                _ => people.iter_mut().for_each(|person| person.1.resize(4, "a note".into())),
            }
        }
        let rows = Vec::from_iter(people.iter().map(|person| person.1.clone()));
        let by_id = BTreeMap::from_iter(people.iter().map(|person| (person.1[0].clone(), person.0)));
        lab.write("a.csv", table("id,name,town,note", &rows));
        let outcome = lab.run(&format!("sameas link a.csv b.csv {NO_MODEL} --seeds old.tsv --format tsv"));
        assert!(outcome.status == Some(0) || outcome.err.contains("none of the 60"), "{}", outcome.err);
        for (source, target) in crate::harness::pairs(&outcome.out) {
            assert_eq!(format!("http://b.example/{}", by_id[source.rsplit('/').next().unwrap()]), target);
            kept += 1;
        }
        present += people.iter().filter(|person| person.0 < 60).count();
    }
    assert!(kept * 4 > present * 3, "{kept} of {present}");
}

/// A lab with a register that has two John Smiths, and `list` matched against it in `out.csv`, with these corrections.
fn matched(list: &str, corrections: &[(usize, &str, &str)]) -> Lab {
    let lab = Lab::new();
    lab.write("register.csv", "id,name\n1,Ada Byron\n2,John Smith\n3,John Smith\n4,Grace Hopper\n5,Alan Turing\n");
    lab.write("list.csv", list).ok(&format!("match list.csv register.csv {NO_MODEL} -o out.csv"));
    lab.write("out.csv", corrected(&lab.read("out.csv"), corrections));
    lab
}

#[test]
fn a_correction_follows_its_entity_when_the_target_is_renumbered() {
    let lab = matched("name\nThe Admiral\nAlan Turing\n", &[(0, "match_id", "4")]);
    lab.ok(&format!("match out.csv register.csv {NO_MODEL} -o second.csv"));
    lab.write("register.csv", "id,name\n3,Grace Hopper\n4,Ada Byron\n5,Alan Turing\n");
    assert_eq!(column(&lab.matched("second.csv register.csv"), "match_id"), ["3", "5"]);
    lab.write("register.csv", "id,name\n4,Ada Byron\n5,Alan Turing\n");
    lab.fails(&format!("match second.csv register.csv {NO_MODEL}"), 1, &["second.csv:2", "no longer Grace Hopper"]);
}

#[test]
fn a_correction_ends_when_its_row_gets_another_name() {
    let lab = matched("name\nThe Admiral\nAlan Turing\n", &[(0, "match_id", "4"), (0, "name", "Ada Byron")]);
    assert_eq!(column(&lab.matched("out.csv register.csv"), "match_id"), ["1", "5"]);
    assert!(lab.ok(&format!("match out.csv register.csv {NO_MODEL}")).err.contains("another name"));
}

#[test]
fn what_follows_from_a_correction_says_so() {
    let lab = matched("name\nJohn Smith\nJohn Smith\n", &[(0, "match_status", "match"), (0, "match_id", "3")]);
    let reasons = column(&lab.matched("out.csv register.csv"), "match_reason");
    assert_eq!(reasons, ["Decided by a person.", "Follows the correction in line 2, which says the same."]);
}

#[test]
fn corrections_apply_to_a_sheet_with_other_columns() {
    let lab = matched("name\nThe Admiral\nAlan Turing\n", &[(0, "match_id", "4")]);
    for february in ["name,room\nThe Admiral,a\nAda Byron,b\n", "Full name\nThe Admiral\nAda Byron\n"] {
        let rows = lab.write("february.csv", february).matched("february.csv register.csv --seeds out.csv");
        assert_eq!(column(&rows, "match_id"), ["4", "1"], "{february}");
    }
}

#[test]
fn the_users_own_columns_stay_whatever_they_are_called() {
    let lab = matched("name,match_date,match_id\nAda Byron,May,A7\nAlan Turing,June,A8\n", &[]);
    let noted = Vec::from_iter(
        lab.read("out.csv").lines().zip(["match_note", "sure", "ask"]).map(|(line, note)| format!("{line},{note}\n")),
    );
    lab.write("noted.csv", noted.concat());
    assert_eq!(lab.ok(&format!("match noted.csv register.csv {NO_MODEL}")).out, noted.concat());
    assert!(noted[1].starts_with("Ada Byron,May,A7,match,1,"), "{noted:?}");
}

#[test]
fn no_command_replaces_corrections_a_job_or_a_query() {
    let lab = matched("name\nThe Admiral\nAlan Turing\n", &[(0, "match_id", "4")]);
    lab.fails("match list.csv register.csv -o out.csv", 2, &["out.csv", "corrected rows (1)"]);
    lab.write("job.toml", "source = 'list.csv'\ntarget = 'register.csv'\nmodel = 'none'\noutput = 'links.tsv'\n");
    lab.write("all.rq", "SELECT ?s { ?s ?p ?o }").ok("run job.toml");
    let files = || ["out.csv", "job.toml", "all.rq", "links.tsv"].map(|name| lab.read(name));
    let before = files();
    lab.fails("dedupe --job job.toml", 2, &["links.tsv", "would replace"]);
    lab.fails("match --job job.toml", 2, &["links.tsv", "would replace"]);
    lab.fails("link --job job.toml --report job.toml", 2, &["replace the job"]);
    lab.fails("link list.csv register.csv --source-select all.rq --report all.rq", 2, &["all.rq", "replace"]);
    assert_eq!(files(), before);
}

#[test]
fn a_job_that_does_not_name_its_command_can_be_run_again() {
    let lab = Lab::new();
    let jobs = [("dedupe", "source = 'library.ttl'"), ("link", "graphs = ['library.ttl', 'bibliotheque.ttl']")];
    for (verb, graphs) in jobs {
        lab.write("job.toml", format!("{graphs}\nmodel = 'none'\noutput = '{verb}.tsv'\n"));
        lab.ok(&format!("{verb} --job job.toml"));
        let first = lab.read(&format!("{verb}.tsv"));
        lab.write(&format!("{verb}.tsv"), "old").ok(&format!("{verb} --job job.toml"));
        assert_eq!(lab.read(&format!("{verb}.tsv")), first);
    }
}

#[test]
fn rejected_and_improbable_rows_are_no_links() {
    let lab = Lab::new();
    let header =
        "#curie_map:\n#  A: urn:a\n#  B: urn:b\nsubject_id\tpredicate_id\tobject_id\treviewer_agreement\tcomment\n";
    let sssom =
        format!("{header}A:1\tskos:exactMatch\tB:1\t1.0\t\"see:\n\tpage 4\"\nA:1\tskos:exactMatch\tB:2\t-1.0\t\n");
    let files = [
        ("status.csv", "source,target,status\nurn:a1,urn:b1,Approved\nurn:a1,urn:b2,Rejected\n"),
        ("ranked.tsv", "source\ttarget\tconfidence\nurn:a1\turn:b1\t0.98123456\nurn:a1\turn:b2\t1.2345e-7\n"),
        ("reviewed.sssom.tsv", &sssom),
    ];
    for (name, text) in files {
        let links = sameas::LinkSet::read(lab.write(name, text).path(name).to_str().unwrap()).unwrap().links;
        assert_eq!(Vec::from_iter(links.iter().map(|link| &link.target)), ["urn:b1"], "{name}");
    }
    lab.write("odd.csv", "source,target,outcome\nurn:a1,urn:b1,fine\nurn:a1,urn:b2,rejected\n");
    lab.fails("diff odd.csv status.csv", 1, &["the column outcome"]);
    lab.write(
        "literal.sssom.tsv",
        "#curie_map:\n#  B: urn:b\nsubject_label\tpredicate_id\tobject_id\nheart\tskos:exactMatch\tB:1\n",
    );
    assert_eq!(sameas::LinkSet::read(lab.path("literal.sssom.tsv").to_str().unwrap()).unwrap().links, []);
}

#[test]
fn the_datas_own_links_can_be_ignored() {
    let lab = Lab::new();
    lab.write("a.ttl", "<urn:a> <urn:name> \"Ada\" ; <http://www.w3.org/2002/07/owl#sameAs> <urn:b> .");
    lab.write("b.ttl", "<urn:b> <urn:name> \"Grace Hopper\" .");
    assert_eq!([lab.link("a.ttl b.ttl").len(), lab.link("a.ttl b.ttl --ignore-property owl:sameAs").len()], [1, 0]);
}

#[test]
fn the_rows_of_an_id_that_the_user_named_are_one_entity() {
    let lab = Lab::new();
    lab.write("genes.csv", "gene,name,transcript\ng1,Waxy,t1\ng1,Waxy,t2\ng2,Dwarf,t3\n");
    let rows =
        lab.write("list.csv", "name\nWaxy\n").matched("list.csv genes.csv --target-id-column gene --bring transcript");
    assert_eq!([column(&rows, "match_id"), column(&rows, "match_transcript")], [["g1"], ["t1; t2"]]);
}

#[test]
fn corrections_that_are_for_no_row_are_counted_and_all_failing_is_an_error() {
    let lab = matched("name\nThe Admiral\nThe Countess\n", &[(0, "match_id", "4"), (1, "match_id", "1")]);
    let february = format!("match february.csv register.csv {NO_MODEL} --seeds out.csv");
    assert!(lab.write("february.csv", "name\nThe Admiral\nAlan Turing\n").ok(&february).err.contains("for no row: 1"));
    lab.write("february.csv", "name\nGrace Hopper\nAlan Turing\n").fails(&february, 1, &["none of the 2 given"]);
}

#[test]
fn a_row_that_refers_to_its_match_is_not_fused_with_it() {
    let lab = Lab::new();
    lab.write("works.csv", "id,title,artist\nw1,Sunflowers,Victor Hugo\nw2,Irises,Victor Hugo\n");
    lab.ok(&format!("match works.csv library.ttl --column artist {NO_MODEL} -o out.csv"));
    assert_eq!(lab.json("fuse works.csv library.ttl out.csv -o fused.nt")["merged"], 0);
    let artists = lab.ok("query fused.nt 'SELECT ?w { ?w <urn:sameas:column/artist> [ ?name \"Victor Hugo\" ] }'");
    assert_eq!(artists.out.lines().count(), 3, "{}", artists.out);
    assert!(lab.link("works.csv library.ttl --seeds out.csv").iter().all(|link| !link.1.ends_with("p31")));

    lab.write("people.csv", "person,town\nVictor Hugo,Paris\nJane Austen,Paris\n");
    lab.ok(&format!("match people.csv library.ttl --column person {NO_MODEL} -o out.csv"));
    assert_eq!(lab.json("fuse people.csv library.ttl out.csv -o fused.nt")["merged"], 2);
}

#[test]
fn only_what_a_person_decided_says_so() {
    let lab = matched("id,name\nx,The Admiral\ny,The Countess\n", &[]);
    lab.write("old.tsv", "source\ttarget\nx\t4\n").write("decided.csv", "source,target,decision\ny,1,yes\n");
    let flags = format!("list.csv register.csv {NO_MODEL} --seeds old.tsv --seeds decided.csv");
    let sssom = lab.ok(&format!("link {flags} --format sssom")).out;
    let has = |name: &str, how: &str| sssom.lines().any(|line| line.contains(name) && line.contains(how));
    assert!(has("Admiral", "UnspecifiedMatching") && has("Countess", "ManualMappingCuration"), "{sssom}");
    let rows = crate::sheets::rows(&lab.ok(&format!("match {flags}")).out);
    assert_eq!(column(&rows, "match_reason"), ["Given as a seed.", "Decided by a person."]);
}

#[test]
fn a_description_in_void_names_only_a_dump_that_is_rdf_and_beside_it() {
    let lab = Lab::new();
    let described = |flags: &str| lab.ok(&format!("link library.ttl bibliotheque.ttl {NO_MODEL} {flags}")).out;
    assert!(!described("-o links.ttl --void -").contains("dataDump"));
    described("-o links.tsv --void void.ttl");
    assert!(!lab.read("void.ttl").contains("dataDump"));
    lab.write("about/void.ttl", "");
    described("-o may:2026.ttl --void about/void.ttl");
    assert!(lab.read("about/void.ttl").contains("dataDump <../may%3A2026.ttl>"));
}

//! Reads the OBO format, versions 1.2 and 1.4, as the triples of its usual OWL translation.
//!
//! Annotations of annotations, such as the sources of a definition, are not read.

mod clause;

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::vocab::{rdf, rdfs, xsd};
use oxrdf::{BlankNode, GraphName, Literal, NamedNode, NamedOrBlankNode, Quad, Term};

use self::clause::Clause;
use super::Document;
use super::sink::Sink;
use super::sink::Target;
use crate::store::iri::{self, OBO, OWL};
use crate::{Error, Result};

const OBO_IN_OWL: &str = "http://www.geneontology.org/formats/oboInOwl#";

fn named(namespace: &str, local: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{namespace}{local}"))
}

/// The header, or what follows a line such as `[Term]`.
#[derive(Default)]
struct Stanza<'a> {
    kind: String,
    line: u64,
    /// With their line numbers.
    clauses: Vec<(u64, Clause<'a>)>,
}

impl Stanza<'_> {
    fn all(&self, tag: &str) -> impl Iterator<Item = &Clause<'_>> {
        self.clauses.iter().map(|clause| &clause.1).filter(move |clause| clause.tag == tag)
    }

    fn is_metadata_tag(&self) -> bool {
        self.first_word("is_metadata_tag").as_deref() == Some("true")
    }

    fn first_word(&self, tag: &str) -> Option<String> {
        self.all(tag).next()?.words().into_iter().next()
    }
}

pub(super) fn read(document: &Document, target: &mut Target<'_>) -> Result<()> {
    let text = document.text_as(document.encoding)?;
    super::xml::refuse_web_page(document, &document.head()?)?;
    let fault = |line: u64, message: String| Error::syntax(&document.name, (line, 1), message);
    let (mut stanzas, mut stanza) = (Vec::new(), Stanza::default());
    for (number, line) in
        (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('!'))
    {
        if let Some((kind, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            stanzas.push(std::mem::replace(
                &mut stanza,
                Stanza { kind: kind.to_lowercase(), line: number, clauses: Vec::new() },
            ));
            continue;
        }
        match Clause::parse(line) {
            Ok(clause) => stanza.clauses.push((number, clause)),
            Err(message) => target.tolerate(fault(number, message))?,
        }
    }
    stanzas.push(stanza);

    let mut sink = Sink::new(target.builder.next_document(), target.input.graph.as_deref());
    let mut translator = Translator::new(&stanzas, &document.base);
    for stanza in &stanzas {
        for (line, message) in translator.translate(stanza) {
            target.tolerate(fault(line, message))?;
        }
        translator
            .quads
            .drain(..)
            .try_for_each(|quad| sink.insert(quad))
            .map_err(|message| fault(stanza.line, message))?;
    }
    sink.prefixes = translator.id_spaces;
    target.take(sink);
    Ok(())
}

struct Translator {
    /// The name of the ontology, if the header gives one.
    ontology: Option<String>,
    /// The namespace of ids with no prefix.
    own_namespace: String,
    id_spaces: BTreeMap<String, String>,
    /// Relations with a readable id, such as `part_of`, and the id with a prefix that they stand for.
    shorthands: BTreeMap<String, String>,
    /// The relations that only annotate a term, and restrict nothing.
    metadata_tags: BTreeSet<String>,
    quads: Vec<Quad>,
}

impl Translator {
    /// The first stanza is the header.
    fn new(stanzas: &[Stanza<'_>], base: &str) -> Self {
        let ontology = stanzas[0].first_word("ontology");
        let id_space = |clause: &Clause<'_>| {
            let mut words = clause.words().into_iter();
            words.next().zip(words.next())
        };
        let shorthand = |stanza: &Stanza<'_>| {
            let id = stanza.first_word("id").filter(|id| !id.contains(':'))?;
            let mut others = stanza.all("xref").filter_map(|clause| clause.words().into_iter().next());
            Some((id, others.find(|other| other.starts_with("RO:") || other.starts_with("BFO:"))?))
        };
        let own_namespace = match &ontology {
            Some(name) if name.contains("://") => format!("{name}#"),
            Some(name) => format!("{OBO}{name}#"),
            None => format!("{base}#"),
        };
        Self {
            ontology,
            own_namespace,
            id_spaces: stanzas[0].all("idspace").filter_map(id_space).collect(),
            shorthands: stanzas.iter().filter(|stanza| stanza.kind == "typedef").filter_map(shorthand).collect(),
            metadata_tags: stanzas
                .iter()
                .filter(|stanza| stanza.is_metadata_tag())
                .filter_map(|stanza| stanza.first_word("id"))
                .collect(),
            quads: Vec::new(),
        }
    }

    fn entity(&self, id: &str) -> NamedNode {
        let id = self.shorthands.get(id).map_or(id, String::as_str);
        match id.split_once(':') {
            Some((prefix, local)) if self.id_spaces.contains_key(prefix) => named(&self.id_spaces[prefix], local),
            Some(("owl" | "rdf" | "rdfs" | "xsd" | "skos" | "dcterms" | "foaf", _)) => {
                named(&crate::expand_iri(id, &self.id_spaces), "")
            }
            Some(_) => named(&iri::of_obo_id(id), ""),
            None => named(&self.own_namespace, id),
        }
    }

    fn add(&mut self, subject: impl Into<NamedOrBlankNode>, predicate: impl Into<NamedNode>, object: impl Into<Term>) {
        self.quads.push(Quad::new(subject, predicate, object, GraphName::DefaultGraph));
    }

    /// Gives the faults, with their lines.
    fn translate(&mut self, stanza: &Stanza<'_>) -> Vec<(u64, String)> {
        let class = match stanza.kind.as_str() {
            "" => {
                self.header(stanza);
                return Vec::new();
            }
            "term" => "Class",
            "typedef" if stanza.is_metadata_tag() => "AnnotationProperty",
            "typedef" => "ObjectProperty",
            "instance" => "NamedIndividual",
            kind => return vec![(stanza.line, format!("the stanza [{kind}] is none of Term, Typedef and Instance"))],
        };
        let (Some(id), 1) = (stanza.first_word("id"), stanza.all("id").count()) else {
            return vec![(stanza.line, "this stanza needs exactly one id".into())];
        };
        let subject = self.entity(&id);
        self.add(subject.clone(), rdf::TYPE, named(OWL, class));
        let faults = stanza
            .clauses
            .iter()
            .filter_map(|(line, clause)| Some((*line, self.clause(&subject, class == "Class", clause).err()?)));
        let faults = faults.collect();
        for (tag, operator) in [("intersection_of", "intersectionOf"), ("union_of", "unionOf")] {
            let operands: Vec<Term> = stanza.all(tag).filter_map(|clause| self.class_expression(clause)).collect();
            if class == "Class" && !operands.is_empty() {
                let expression = self.combination(operator, operands);
                self.add(subject.clone(), named(OWL, "equivalentClass"), expression);
            }
        }
        faults
    }

    fn header(&mut self, header: &Stanza<'_>) {
        let Some(name) = self.ontology.clone() else { return };
        let is_iri = name.contains("://");
        let ontology = if is_iri { named(&name, "") } else { named(OBO, &format!("{name}.owl")) };
        self.add(ontology.clone(), rdf::TYPE, named(OWL, "Ontology"));
        match header.first_word("data-version") {
            Some(version) if is_iri => self.add(ontology, named(OWL, "versionInfo"), Literal::from(version)),
            Some(version) if version.contains("://") => {
                self.add(ontology, named(OWL, "versionIRI"), named(&version, ""))
            }
            Some(version) => {
                self.add(ontology, named(OWL, "versionIRI"), named(OBO, &format!("{name}/{version}/{name}.owl")))
            }
            None => {}
        }
    }

    fn clause(&mut self, subject: &NamedNode, is_class: bool, clause: &Clause<'_>) -> Result<(), String> {
        let words = clause.words();
        let lacks = |what: &str| format!("{} needs {what}", clause.tag);
        let entity = |at: usize| {
            words.get(at).map(|id| self.entity(id)).ok_or_else(|| lacks(if at == 0 { "an id" } else { "two ids" }))
        };
        let (text, is_true) = (Term::from(Literal::from(clause.text())), clause.text().eq_ignore_ascii_case("true"));
        let (predicate, object): (NamedNode, Term) = match clause.tag {
            "name" => (rdfs::LABEL.into(), text),
            "comment" => (rdfs::COMMENT.into(), text),
            "def" => (named(OBO, "IAO_0000115"), Literal::from(clause.quoted()?.0).into()),
            "synonym" | "exact_synonym" | "broad_synonym" | "narrow_synonym" | "related_synonym" => {
                let (synonym, scope) = clause.quoted()?;
                let is =
                    |wanted: &&str| clause.tag.strip_suffix("_synonym").unwrap_or(scope).eq_ignore_ascii_case(wanted);
                let scope = ["Exact", "Broad", "Narrow"].into_iter().find(is).unwrap_or("Related");
                (named(OBO_IN_OWL, &format!("has{scope}Synonym")), Literal::from(synonym).into())
            }
            "xref" | "xref_analog" => (named(OBO_IN_OWL, "hasDbXref"), Literal::from(words.join(" ")).into()),
            "alt_id" => (named(OBO_IN_OWL, "hasAlternativeId"), text),
            "namespace" => (named(OBO_IN_OWL, "hasOBONamespace"), text),
            "subset" => (named(OBO_IN_OWL, "inSubset"), entity(0)?.into()),
            "is_a" if is_class => (rdfs::SUB_CLASS_OF.into(), entity(0)?.into()),
            "is_a" => (rdfs::SUB_PROPERTY_OF.into(), entity(0)?.into()),
            "instance_of" => (rdf::TYPE.into(), entity(0)?.into()),
            "domain" => (rdfs::DOMAIN.into(), entity(0)?.into()),
            "range" => (rdfs::RANGE.into(), entity(0)?.into()),
            "inverse_of" => (named(OWL, "inverseOf"), entity(0)?.into()),
            "equivalent_to" => {
                (named(OWL, if is_class { "equivalentClass" } else { "equivalentProperty" }), entity(0)?.into())
            }
            "disjoint_from" => {
                (named(OWL, if is_class { "disjointWith" } else { "propertyDisjointWith" }), entity(0)?.into())
            }
            "replaced_by" => (named(OBO, "IAO_0100001"), entity(0)?.into()),
            "relationship" if is_class && words.first().is_none_or(|id| !self.metadata_tags.contains(id)) => {
                (rdfs::SUB_CLASS_OF.into(), self.restriction(entity(0)?, entity(1)?, Some(clause)))
            }
            "property_value" if words.len() == 1 => (entity(0)?, Literal::from(clause.quoted()?.0).into()),
            "property_value" if words.len() > 2 => (entity(0)?, Literal::from(words[1].as_str()).into()),
            "relationship" | "property_value" => (entity(0)?, entity(1)?.into()),
            "is_obsolete" if is_true => (named(OWL, "deprecated"), Literal::from(true).into()),
            "is_transitive" if is_true => (rdf::TYPE.into(), named(OWL, "TransitiveProperty").into()),
            "is_symmetric" if is_true => (rdf::TYPE.into(), named(OWL, "SymmetricProperty").into()),
            "is_obsolete" | "is_transitive" | "is_symmetric" | "intersection_of" | "union_of" => return Ok(()),
            tag => (named(OBO_IN_OWL, tag), text),
        };
        // A general class inclusion holds only for the members that have some relation to a filler.
        let Some((relation, filler)) = clause.modifier("gci_relation").zip(clause.modifier("gci_filler")) else {
            self.add(subject.clone(), predicate, object);
            return Ok(());
        };
        let condition = self.restriction(self.entity(relation), self.entity(filler), None);
        let members = self.combination("intersectionOf", vec![subject.clone().into(), condition]);
        self.add(members, predicate, object);
        Ok(())
    }

    /// A class, or a relation and a class.
    fn class_expression(&mut self, clause: &Clause<'_>) -> Option<Term> {
        match &clause.words()[..] {
            [] => None,
            [class] => Some(self.entity(class).into()),
            [relation, class, ..] => Some(self.restriction(self.entity(relation), self.entity(class), Some(clause))),
        }
    }

    /// An intersection or a union of classes.
    fn combination(&mut self, operator: &str, operands: Vec<Term>) -> BlankNode {
        let (expression, list) = (BlankNode::default(), self.list(operands));
        self.add(expression.clone(), rdf::TYPE, named(OWL, "Class"));
        self.add(expression.clone(), named(OWL, operator), list);
        expression
    }

    /// It is existential, unless the modifiers of its `clause` say otherwise.
    fn restriction(&mut self, relation: NamedNode, class: NamedNode, clause: Option<&Clause<'_>>) -> Term {
        let modifier = |name: &str| clause?.modifier(name);
        let counts = [
            ("cardinality", "qualifiedCardinality"),
            ("minCardinality", "minQualifiedCardinality"),
            ("maxCardinality", "maxQualifiedCardinality"),
        ];
        let mut conditions: Vec<Vec<(&str, Term)>> = Vec::new();
        for (name, property) in counts {
            let Some(count) = modifier(name) else { continue };
            conditions.push(if count == "0" && name != "minCardinality" {
                let others = BlankNode::default();
                self.add(others.clone(), rdf::TYPE, named(OWL, "Class"));
                self.add(others.clone(), named(OWL, "complementOf"), class.clone());
                vec![("allValuesFrom", others.into())]
            } else {
                let count = Literal::new_typed_literal(count, xsd::NON_NEGATIVE_INTEGER);
                vec![(property, count.into()), ("onClass", class.clone().into())]
            });
        }
        if modifier("all_only") == Some("true") {
            conditions.push(vec![("allValuesFrom", class.clone().into())]);
        }
        if conditions.is_empty() || modifier("all_some") == Some("true") {
            conditions.push(vec![("someValuesFrom", class.into())]);
        }
        let mut restrictions = Vec::from_iter(conditions.into_iter().map(|condition| {
            let node = BlankNode::default();
            self.add(node.clone(), rdf::TYPE, named(OWL, "Restriction"));
            self.add(node.clone(), named(OWL, "onProperty"), relation.clone());
            condition.into_iter().for_each(|(property, value)| self.add(node.clone(), named(OWL, property), value));
            Term::from(node)
        }));
        if restrictions.len() == 1 {
            restrictions.remove(0)
        } else {
            self.combination("intersectionOf", restrictions).into()
        }
    }

    fn list(&mut self, items: Vec<Term>) -> Term {
        items.into_iter().rev().fold(rdf::NIL.into(), |rest: Term, item| {
            let node = BlankNode::default();
            self.add(node.clone(), rdf::FIRST, item);
            self.add(node.clone(), rdf::REST, rest);
            node.into()
        })
    }
}

//! The steps that Spark runs. Long columns of numbers cross as their bytes, and hashes as signed integers.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sameas::partition::{self, Anatomy, Chunk, Described, Partition, ScoredPair, Shape, Weighed};
use sameas::{EmbeddingModel, SavedMatcher};

use crate::cli::on_threads;
use crate::errors::raised;

type Bytes = Vec<u8>;
/// IRIs, and their descriptions.
type Entities = (Vec<String>, Vec<String>);

/// Spark gives a task one core.
fn as_task<T: Send>(py: Python<'_>, work: impl FnOnce() -> sameas::Result<T> + Send) -> PyResult<T> {
    py.detach(|| on_threads(Some(1), work)).map_err(raised)
}

fn described((iris, triples): Entities) -> Described {
    Described { iris, triples }
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

#[pyclass(frozen)]
pub struct Totals(partition::Totals);

#[pymethods]
impl Totals {
    /// Each column holds 64-bit integers.
    #[new]
    fn new(right_shape: &str, keys: &[u8], left: &[u8], right: &[u8]) -> PyResult<Self> {
        let [keys, left, right] =
            [keys, left, right].map(|column| column.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes)));
        let doc_freq =
            left.zip(right).map(|(left, right)| [left, right].map(|count| count.try_into().unwrap_or(u32::MAX)));
        Ok(Self(partition::Totals::new(from_json(right_shape)?, keys.zip(doc_freq))))
    }
}

/// Subjects, predicates and objects, and for each broken line its place and what is wrong. Other lines get no terms.
type Split = ([Vec<Option<String>>; 3], Vec<(usize, String)>);

#[pyfunction]
pub fn split_triples(py: Python<'_>, lines: Vec<String>) -> Split {
    py.detach(|| {
        let (mut columns, mut faults) = Split::default();
        for (place, line) in lines.iter().enumerate() {
            let terms = partition::terms(line).map_err(|error| faults.push((place, error.to_string()))).ok().flatten();
            let cells = terms.map_or([None, None, None], |terms| terms.map(Some));
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        }
        (columns, faults)
    })
}

#[pyfunction]
pub fn generic_classes() -> Vec<String> {
    Anatomy::generic_classes()
}

/// See [`Anatomy::ties`].
type Tie = (String, bool, Option<String>);

/// The anatomy, and its ties.
#[pyfunction]
pub fn learn_anatomy(py: Python<'_>, graph: Entities, is_sample: bool) -> PyResult<(String, Vec<Tie>)> {
    let anatomy = py.detach(|| Anatomy::learn(&described(graph), is_sample)).map_err(raised)?;
    let ties = anatomy.ties().map(|(property, is_inverse, class)| (property.into(), is_inverse, class.map(Into::into)));
    Ok((to_json(&anatomy), ties.collect()))
}

/// Subjects, predicates and objects.
#[pyfunction]
pub fn flatten(py: Python<'_>, anatomy: &str, things: Entities) -> PyResult<[Vec<String>; 3]> {
    let anatomy: Anatomy = from_json(anatomy)?;
    as_task(py, || {
        let mut columns = <[Vec<String>; 3]>::default();
        for triple in anatomy.flatten(&described(things))? {
            columns.iter_mut().zip(triple).for_each(|(column, term)| column.push(term));
        }
        Ok(columns)
    })
}

/// The chunk's shape, and columns of keys, paths or 0, and holders.
#[pyfunction]
pub fn count(py: Python<'_>, entities: Entities) -> PyResult<(String, [Bytes; 3])> {
    as_task(py, || {
        let (counts, mut columns) = (Chunk::new(&described(entities))?.counts(), <[Bytes; 3]>::default());
        for (key, path, doc_freq) in counts.keys {
            let cells = [key, path.unwrap_or(0), doc_freq.into()];
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.extend(cell.to_ne_bytes()));
        }
        Ok((to_json(&counts.shape), columns))
    })
}

/// The shape of a graph, and how many entities it has.
#[pyfunction]
pub fn whole_shape(chunks: Vec<String>, repeats: Vec<(i64, u64, u64)>) -> PyResult<(String, usize)> {
    let repeats = Vec::from_iter(repeats.into_iter().map(|(path, once, twice)| (path.cast_unsigned(), once, twice)));
    let shape = Shape::of_chunks(chunks.iter().map(|chunk| from_json(chunk)).collect::<PyResult<_>>()?, &repeats);
    Ok((to_json(&shape), shape.entities()))
}

/// For each entity that can get a link: its place, the hash of its record, and where its keys end. Then all the keys,
/// and their weights as 32-bit floats.
#[pyfunction]
pub fn blocking_keys(py: Python<'_>, entities: Entities, totals: &Totals, is_left: bool) -> PyResult<[Bytes; 5]> {
    as_task(py, || {
        let [mut places, mut records, mut ends, mut keys, mut weights] = <[Bytes; 5]>::default();
        ends.extend(0_u64.to_ne_bytes());
        for own in Chunk::new(&described(entities))?.blocking_keys(&totals.0, is_left) {
            places.extend((own.entity as u64).to_ne_bytes());
            records.extend(own.record.to_ne_bytes());
            keys.extend(own.keys.iter().flat_map(|key| key.0.to_ne_bytes()));
            weights.extend(own.keys.iter().flat_map(|key| key.1.to_ne_bytes()));
            ends.extend((keys.len() as u64 / 8).to_ne_bytes());
        }
        Ok([places, records, ends, keys, weights])
    })
}

/// See `sameas.spark.scoring.Partition`.
#[derive(FromPyObject)]
pub struct Given<'py> {
    left: Entities,
    right: Entities,
    strangers: Vec<String>,
    links: Vec<(String, String, f32)>,
    stands_for: f64,
    is_swapped: bool,
    totals: Bound<'py, Totals>,
    model: Option<String>,
}

impl From<Given<'_>> for Partition {
    fn from(given: Given<'_>) -> Self {
        Self {
            sides: [given.left, given.right].map(described),
            strangers: given.strangers,
            links: given.links,
            stands_for: given.stands_for,
            is_swapped: given.is_swapped,
            totals: given.totals.get().0.clone(),
            model: given.model.as_deref().map(EmbeddingModel::parse).unwrap_or_default(),
        }
    }
}

#[pyfunction]
pub fn fit(py: Python<'_>, partition: Given<'_>) -> PyResult<(String, String)> {
    let partition = Partition::from(partition);
    as_task(py, || partition.fit().map(|(matcher, fitted)| (to_json(&matcher), to_json(&fitted))))
}

/// Log-odds, the chance of no twin, the judge's correction, and the odds of a further partner for each end.
type Evidence = [f32; 5];

#[pyfunction]
pub fn score(
    py: Python<'_>,
    partition: Given<'_>,
    matcher: &str,
    fitted: Option<&str>,
) -> PyResult<Vec<([Vec<String>; 2], Evidence)>> {
    let (partition, matcher) = (Partition::from(partition), from_json::<SavedMatcher>(matcher)?);
    let fitted = fitted.map(from_json).transpose()?;
    let row = |ScoredPair { ends, weighed: Weighed { log_odds, is_no_twin, further, correction } }| {
        (ends, [log_odds, is_no_twin, correction, further[0], further[1]])
    };
    as_task(py, || Ok(partition.score(matcher, fitted)?.into_iter().map(row).collect()))
}

#[pyfunction]
pub fn resolve(py: Python<'_>, pairs: Vec<(String, String)>, evidence: Vec<Evidence>) -> Vec<f32> {
    let weighed = evidence.into_iter().map(|[log_odds, is_no_twin, correction, further @ ..]| Weighed {
        log_odds,
        is_no_twin,
        further,
        correction,
    });
    let scored = Vec::from_iter(pairs.iter().map(|(left, right)| [left.as_str(), right]).zip(weighed));
    py.detach(|| partition::resolve(&scored))
}

/// Also checks the settings, before any work.
#[pyfunction]
pub fn threshold(min_confidence: f64, model: Option<&str>) -> PyResult<f32> {
    let model = model.map(EmbeddingModel::parse).unwrap_or_default();
    sameas::Settings { min_confidence, model, ..Default::default() }.check().map_err(raised)?;
    Ok(partition::threshold(min_confidence))
}

//! What a model's folder declares: its network, and how sentence-transformers makes a vector of its output.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Remedy, Result};

pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const WEIGHTS: &str = "model.safetensors";
pub(super) const MODULES: &str = "modules.json";
pub(super) const USUAL_POOLING: &str = "1_Pooling/config.json";
pub(super) const SETTINGS: [&str; 2] = ["sentence_bert_config.json", "config_sentence_transformers.json"];
/// Only the start of a longer text is read.
pub(super) const MAX_TOKENS: usize = 48;
/// The size of an attention head must be a multiple of this.
pub(super) const LANES: usize = 16;
/// The E5 models were trained with this before each text, and say so only in their README.
const E5_PROMPT: &str = "query: ";

#[derive(Deserialize)]
pub(super) struct Network {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub vocab_size: usize,
    /// MPNet has no segments.
    #[serde(default)]
    pub type_vocab_size: usize,
    #[serde(default)]
    pub model_type: Family,
    #[serde(default = "usual_epsilon")]
    pub layer_norm_eps: f32,
}

impl Network {
    /// How many tokens it can read.
    fn positions(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.model_type.first_position())
    }
}

/// The networks that differ from BERT only in how they read positions.
#[derive(Deserialize, Clone, Copy, PartialEq, Default)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Family {
    #[default]
    Bert,
    #[serde(alias = "xlm-roberta")]
    Roberta,
    /// Its attention also has a bias for how far apart two tokens are.
    Mpnet,
}

impl Family {
    /// The position of a text's first token. The others keep the lower ones for padding.
    pub fn first_position(self) -> usize {
        if self == Self::Bert { 0 } else { 2 }
    }
}

fn usual_epsilon() -> f32 {
    1e-12
}

/// How the vectors of a text's tokens become one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Pooling {
    First,
    Max,
    Mean,
    MeanOverRoot,
    WeightedMean,
    Last,
}

/// Each with its name, and with its switch in older folders. Several are concatenated in this order.
const POOLINGS: [(Pooling, &str, &str); 6] = [
    (Pooling::First, "cls", "pooling_mode_cls_token"),
    (Pooling::Max, "max", "pooling_mode_max_tokens"),
    (Pooling::Mean, "mean", "pooling_mode_mean_tokens"),
    (Pooling::MeanOverRoot, "mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"),
    (Pooling::WeightedMean, "weightedmean", "pooling_mode_weightedmean_tokens"),
    (Pooling::Last, "lasttoken", "pooling_mode_lasttoken"),
];

/// What is done to the pooled vector.
#[derive(Debug)]
pub(super) enum Step {
    Dense { weights: PathBuf, inputs: usize, outputs: usize, has_bias: bool, has_tanh: bool },
    Normalise,
}

#[derive(Deserialize)]
pub(super) struct Module {
    pub path: String,
    #[serde(rename = "type")]
    class: String,
}

impl Module {
    pub fn kind(&self) -> &str {
        self.class.rsplit('.').next().unwrap_or_default()
    }
}

pub(super) struct Recipe {
    pub network: Network,
    pub poolings: Vec<Pooling>,
    pub steps: Vec<Step>,
    /// Put before each text.
    pub prompt: String,
    pub lowers_case: bool,
    pub max_tokens: usize,
}

pub(super) fn failed<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Error {
    move |error| Error::Model(format!("{}: {error}", path.display()))
}

fn refused(what: impl std::fmt::Display) -> Error {
    Error::Model(format!("this model {what}, and cannot run here")).avoided_by(Remedy::ServeModel)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).map_err(failed(path))?).map_err(failed(path))
}

/// `null` if there is no such file.
fn read_optional(path: &Path) -> Result<Value> {
    if path.is_file() { read(path) } else { Ok(Value::Null) }
}

/// A folder with no list of modules is a bare network, whose tokens are averaged unless it has the usual pooling file.
pub(super) fn modules(folder: &Path) -> Result<Vec<Module>> {
    if !folder.join(MODULES).is_file() {
        let has_pooling = folder.join(USUAL_POOLING).is_file();
        return Ok(Vec::from_iter(has_pooling.then(|| Module { path: "1_Pooling".into(), class: "Pooling".into() })));
    }
    let modules: Vec<Module> = read(&folder.join(MODULES))?;
    for module in &modules {
        let is_within = module.path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        match module.kind() {
            "Transformer" if module.path.is_empty() => {}
            "Pooling" | "Dense" | "Normalize" if is_within => {}
            kind => return Err(refused(format!("has a module {kind} in \"{}\"", module.path))),
        }
    }
    Ok(modules)
}

fn network(folder: &Path) -> Result<Network> {
    let config: Value = read(&folder.join(CONFIG))?;
    for (key, wanted) in [("hidden_act", "gelu"), ("position_embedding_type", "absolute")] {
        if let Some(found) = config[key].as_str().filter(|found| *found != wanted) {
            return Err(refused(format!("is no plain BERT: its {key} is {found}")));
        }
    }
    if let Some(found) = config["model_type"].as_str().filter(|_| Family::deserialize(&config["model_type"]).is_err()) {
        return Err(refused(format!("is no BERT, RoBERTa, XLM-RoBERTa or MPNet: its model_type is {found}")));
    }
    let network = Network::deserialize(config).map_err(|error| refused(format!("is no plain BERT: {error}")))?;
    let sizes = [network.hidden_size, network.intermediate_size, network.positions()];
    if sizes.contains(&0) || !network.hidden_size.is_multiple_of(network.num_attention_heads * LANES) {
        return Err(refused(format!("has attention heads whose size is no multiple of {LANES}")));
    }
    Ok(network)
}

fn poolings(config: &Value) -> Result<Vec<Pooling>> {
    let named = |name: &Value| {
        let known = POOLINGS.iter().find(|known| name == known.1);
        known.map(|known| known.0).ok_or_else(|| refused(format!("has the pooling mode {name}")))
    };
    match &config["pooling_mode"] {
        Value::Null => Ok(POOLINGS.iter().filter(|known| config[known.2] == true).map(|known| known.0).collect()),
        Value::Array(names) => names.iter().map(named).collect(),
        name => Ok(vec![named(name)?]),
    }
}

fn dense(folder: &Path) -> Result<Step> {
    let config: Value = read(&folder.join(CONFIG))?;
    let size = |key: &str| {
        config[key].as_u64().filter(|&size| size > 0).ok_or_else(|| refused(format!("has a dense layer with no {key}")))
    };
    let has_tanh = match config["activation_function"].as_str().and_then(|name| name.rsplit('.').next()) {
        None | Some("Tanh") => true,
        Some("Identity") => false,
        Some(other) => return Err(refused(format!("has a dense layer with the activation {other}"))),
    };
    if config["use_residual"] == true {
        return Err(refused("has a dense layer with a residual connection"));
    }
    let [inputs, outputs] = [size("in_features")? as usize, size("out_features")? as usize];
    Ok(Step::Dense { weights: folder.join(WEIGHTS), inputs, outputs, has_bias: config["bias"] != false, has_tanh })
}

/// By the name of its folder, or of its repository in the Hugging Face cache.
fn is_e5(folder: &Path) -> bool {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let is_cached = folder.parent().and_then(Path::file_name).is_some_and(|parent| parent == "snapshots");
    let name = folder.iter().nth_back(if is_cached { 2 } else { 0 }).unwrap_or_default();
    name.to_string_lossy().split(['-', '_']).any(|word| word.eq_ignore_ascii_case("e5"))
}

impl Recipe {
    /// Reads only small files, so that a model can be refused before its weights are downloaded.
    pub fn read(folder: &Path) -> Result<Self> {
        let network = network(folder)?;
        let [text, model] = [read_optional(&folder.join(SETTINGS[0]))?, read_optional(&folder.join(SETTINGS[1]))?];
        let declared = model["default_prompt_name"].as_str().and_then(|name| model["prompts"][name].as_str());
        let longest = text["max_seq_length"].as_u64().map_or(MAX_TOKENS, |tokens| tokens as usize);
        let mut recipe = Self {
            poolings: vec![Pooling::Mean],
            steps: Vec::new(),
            prompt: declared.unwrap_or(if is_e5(folder) { E5_PROMPT } else { "" }).to_owned(),
            lowers_case: text["do_lower_case"] == true,
            max_tokens: longest.clamp(1, MAX_TOKENS).min(network.positions()),
            network,
        };
        for module in modules(folder)? {
            let folder = folder.join(&module.path);
            match module.kind() {
                "Pooling" => {
                    let config: Value = read(&folder.join(CONFIG))?;
                    recipe.poolings = poolings(&config)?;
                    if recipe.poolings.is_empty() || (config["include_prompt"] == false && !recipe.prompt.is_empty()) {
                        return Err(refused("pools none or only some of its tokens"));
                    }
                }
                "Dense" => recipe.steps.push(dense(&folder)?),
                "Normalize" => recipe.steps.push(Step::Normalise),
                _ => {}
            }
        }
        Ok(recipe)
    }

    /// The files with weights, the smallest first.
    pub fn weights(&self, folder: &Path) -> Vec<PathBuf> {
        let dense = self
            .steps
            .iter()
            .filter_map(|step| if let Step::Dense { weights, .. } = step { Some(weights.clone()) } else { None });
        dense.chain([folder.join(WEIGHTS)]).collect()
    }
}

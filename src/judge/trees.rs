//! Boosted decision trees, read from `two_graphs.txt` or `one_graph.txt`.
//!
//! Each line is a node. It starts with the points of a pair that gets there. A test follows unless it is a leaf.
//! Below a test stand the nodes for where it holds, and then those for where it does not.

use std::sync::OnceLock;

use strum::{EnumCount, IntoEnumIterator};

use super::features::{Label, Topic};

/// Names a file to use in place of the one that is built in. The fitting tool tries its trees this way.
const OVERRIDE: &str = "SAMEAS_TREES";

/// It tests whether a feature is at most a limit. If so the next node follows.
///
/// A leaf has a test that never holds, and then leads to itself.
#[derive(Clone, Copy)]
struct Node {
    points: f32,
    feature: u16,
    topic: Topic,
    limit: f32,
    otherwise: u32,
}

#[derive(Default)]
pub(super) struct Trees {
    nodes: Vec<Node>,
    roots: Vec<u32>,
}

impl Trees {
    /// They are read once, as the service runs a job for each query. `labels` gives those of the features, in their order.
    pub fn shipped(is_one_graph: bool, labels: impl FnOnce() -> Vec<Label>) -> &'static Self {
        static SHIPPED: [OnceLock<Trees>; 2] = [const { OnceLock::new() }; 2];
        SHIPPED[usize::from(is_one_graph)].get_or_init(|| {
            let tried = std::env::var_os(OVERRIDE).map(|path| std::fs::read_to_string(path).expect("a file of trees"));
            let built_in = if is_one_graph { include_str!("one_graph.txt") } else { include_str!("two_graphs.txt") };
            Self::read(tried.as_deref().unwrap_or(built_in), &labels()).expect("trees over these features")
        })
    }

    fn read(text: &str, labels: &[Label]) -> Option<Self> {
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
        let mut trees = Self::default();
        while lines.peek().is_some() {
            trees.roots.push(trees.nodes.len() as u32);
            trees.read_node(&mut lines, labels)?;
        }
        Some(trees)
    }

    /// Reads a node and all that stand below it.
    fn read_node<'a>(&mut self, lines: &mut impl Iterator<Item = &'a str>, labels: &[Label]) -> Option<()> {
        let (words, at) = (Vec::from_iter(lines.next()?.split_whitespace()), self.nodes.len());
        let points = words.first()?.parse().ok()?;
        self.nodes.push(Node { points, feature: 0, topic: Topic::default(), limit: f32::NAN, otherwise: at as u32 });
        if let [_, "if", name, "<=", limit] = words[..] {
            let feature = labels.iter().position(|label| label.name == name)?;
            self.read_node(lines, labels)?;
            self.nodes[at] = Node {
                points,
                feature: feature as u16,
                topic: labels[feature].topic,
                limit: limit.parse().ok()?,
                otherwise: self.nodes.len() as u32,
            };
            self.read_node(lines, labels)?;
        }
        Some(())
    }

    fn next(&self, at: u32, features: &[f32]) -> u32 {
        let node = &self.nodes[at as usize];
        std::hint::select_unpredictable(features[usize::from(node.feature)] <= node.limit, at + 1, node.otherwise)
    }

    /// Follows each tree to a leaf, and gives the sum of their points. `passed` is told each step from node to node.
    ///
    /// All trees take one step at a time, with no branch. So the processor works on many at once.
    fn walk(&self, features: &[f32], mut passed: impl FnMut(&Node, &Node)) -> f32 {
        let (mut reached, mut open) = (self.roots.clone(), Vec::from_iter(0..self.roots.len() as u32));
        while !open.is_empty() {
            let mut still_open = 0;
            for place in 0..open.len() {
                let tree = open[place];
                let from = reached[tree as usize];
                let to = self.next(from, features);
                passed(&self.nodes[from as usize], &self.nodes[to as usize]);
                (reached[tree as usize], open[still_open]) = (to, tree);
                still_open += usize::from(to != from);
            }
            open.truncate(still_open);
        }
        reached.into_iter().map(|leaf| self.nodes[leaf as usize].points).sum()
    }

    pub fn points(&self, features: &[f32]) -> f32 {
        self.walk(features, |_, _| {})
    }

    /// The topics whose tests added most, and took most.
    pub fn grounds(&self, features: &[f32]) -> [Topic; 2] {
        let mut by_topic = [0.0_f32; Topic::COUNT];
        self.walk(features, |from, to| by_topic[from.topic as usize] += to.points - from.points);
        let most = |sign: f32| {
            let topics = Topic::iter().filter(|&topic| topic != Topic::Matcher);
            topics.max_by(|&a, &b| (sign * by_topic[a as usize]).total_cmp(&(sign * by_topic[b as usize])))
        };
        [1.0, -1.0].map(|sign| most(sign).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_gets_the_points_of_one_leaf_of_each_tree() {
        let labels = [("lead", Topic::Rivals), ("cover", Topic::Names)].map(|(name, topic)| Label { name, topic });
        let text = "# Two trees.\n0 if lead <= 0.5\n  -1 if cover <= 0.2\n    -3\n    0.5\n  2\n\n0.25\n";
        let trees = Trees::read(text, &labels).unwrap();
        assert_eq!(trees.points(&[0.5, 0.1]), -2.75);
        assert_eq!(trees.points(&[0.6, 0.1]), 2.25);
        assert_eq!(trees.grounds(&[0.1, 0.9]), [Topic::Names, Topic::Rivals]);
        assert!(Trees::read("0 if unknown <= 1\n 1\n 2", &labels).is_none());
    }
}

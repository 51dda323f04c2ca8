// What the model would predict at other thresholds, by the rules of `inference/decoding.py`.
//
// Thresholds come first and overlaps are settled after, so a span that fails its own threshold displaces no other.
import {decoding, documents} from "report/corpus.js";

// Every candidate, best first, as {span, cluster}. Only the spans of one cluster can displace each other.
const ranked = documents.flatMap(clustered).sort((one, other) => other.span.score - one.span.score);
const mayNest = pairTest(decoding.nesting);
const mayCoincide = pairTest(decoding.sharing);
const mayCross = pairTest(decoding.crossing);

// The predictions that gold can judge, best first, for a map from each label to its threshold.
export function decode(thresholds) {
  const keptByCluster = new Map();
  const kept = [];
  for (const {span, cluster} of ranked) {
    if (span.score <= thresholds.get(span.label)) continue;
    if (cluster.size > 1) {
      const better = keptByCluster.get(cluster) ?? [];
      if (!better.every(other => areCompatible(span, other))) continue;
      keptByCluster.set(cluster, [...better, span]);
    }
    if (span.judged) kept.push(span);
  }
  return kept;
}

function areCompatible(one, other) {
  if (one.end <= other.start || other.end <= one.start) return true;
  if (decoding.kind === "flat") return false;
  if (one.start === other.start && one.end === other.end) return mayCoincide(one, other);
  if (one.start <= other.start && other.end <= one.end) return mayNest(one, other);
  if (other.start <= one.start && one.end <= other.end) return mayNest(other, one);
  return decoding.kind === "all" && mayCross(one, other);
}

// A function that says whether two spans' labels are among these pairs. Null allows any.
function pairTest(pairs) {
  const allowed = new Set(pairs?.map(pair => pair.join("\0")));
  return (one, other) => pairs === null || allowed.has(`${one.label}\0${other.label}`);
}

// A document's candidates, each with its cluster: a run of spans that overlaps connect.
function clustered({spans}) {
  let cluster = {end: 0};
  return spans.filter(span => span.candidate).map(span => {
    if (span.start >= cluster.end) cluster = {end: 0, size: 0};
    cluster.end = Math.max(cluster.end, span.end);
    cluster.size++;
    return {span, cluster};
  });
}

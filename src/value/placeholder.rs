//! What people and programs write where a value is missing.

/// The keys of values that often stand for none. Each may also be real, as the film "Missing" is, so its column decides.
pub(crate) const CUSTOMARY: [&str; 26] = [
    "null",
    "nan",
    "none",
    "unknown",
    "not known",
    "not available",
    "not applicable",
    "not specified",
    "unspecified",
    "undefined",
    "missing",
    "no data",
    "tbd",
    "unbekannt",
    "inconnu",
    "inconnue",
    "desconocido",
    "sconosciuto",
    "onbekend",
    "desconhecido",
    // The first days of spreadsheets, databases and clocks.
    "1900 1 1",
    "1899 12 30",
    "1899 12 31",
    "1753 1 1",
    "1970 1 1",
    "1 1 1",
];

/// Whether a text with this key is a sign for no value in any column: "N/A", "NULL", "[unknown]" or "9999-12-31".
pub(super) fn is_mark(text: &str, key: &str) -> bool {
    let is_bracketed = text.starts_with(['[', '(', '<']) && text.ends_with([']', ')', '>']);
    ["\\N", "NULL", "null", "NaN"].contains(&text)
        || ["n a", "0 0 0"].contains(&key)
        || ["0000-00-00", "9999-12-31", "9999-01-01"].iter().any(|day| text.starts_with(day))
        || (is_bracketed && CUSTOMARY.contains(&key))
}

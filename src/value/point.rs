//! Places on the earth.

use wkt::Wkt;

const EARTH_RADIUS_KM: f32 = 6371.0;

/// In degrees of WGS 84.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Point {
    pub latitude: f32,
    pub longitude: f32,
}

impl Point {
    pub fn new(latitude: f32, longitude: f32) -> Option<Self> {
        (latitude.abs() <= 90.0 && longitude.abs() <= 180.0).then_some(Self { latitude, longitude })
    }

    /// Reads a WKT point, a `geo:` URI, or a decimal latitude and longitude with a comma or a space between them.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if text.ends_with(')') {
            return Self::parse_wkt(text);
        }
        let (latitude, longitude) = text.trim_start_matches("geo:").split_once([',', ' ', ';'])?;
        let degrees = |text: &str| text.trim().parse().ok().filter(|_| text.contains('.'));
        Self::new(degrees(latitude)?, degrees(longitude)?)
    }

    /// GeoSPARQL may name a reference system first. EPSG 4326 puts the latitude before the longitude.
    fn parse_wkt(text: &str) -> Option<Self> {
        let (system, geometry) =
            text.strip_prefix('<').and_then(|text| text.split_once('>')).unwrap_or(("CRS84", text));
        let geometry =
            Some(geometry.trim()).filter(|text| text.get(..5).is_some_and(|tag| tag.eq_ignore_ascii_case("point")))?;
        let Wkt::Point(point) = geometry.parse::<Wkt<f32>>().ok()? else { return None };
        let coordinates = point.coord()?;
        match system.rsplit('/').next() {
            Some("CRS84") => Self::new(coordinates.y, coordinates.x),
            Some("4326") => Self::new(coordinates.x, coordinates.y),
            _ => None,
        }
    }

    /// By the haversine formula.
    pub fn kilometres_to(self, other: Self) -> f32 {
        let haversine = |degrees: f32| (degrees.to_radians() / 2.0).sin().powi(2);
        let shrink = self.latitude.to_radians().cos() * other.latitude.to_radians().cos();
        let sum = haversine(self.latitude - other.latitude) + shrink * haversine(self.longitude - other.longitude);
        2.0 * EARTH_RADIUS_KM * sum.clamp(0.0, 1.0).sqrt().asin()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_the_published_ones() {
        let [paris, new_york] = ["48.8566, 2.3522", "POINT(-74.006 40.7128)"].map(|text| Point::parse(text).unwrap());
        assert!((paris.kilometres_to(new_york) - 5837.0).abs() < 5.0);
        let across_date_line = [179.9, -179.9].map(|longitude| Point::new(0.0, longitude).unwrap());
        assert!((across_date_line[0].kilometres_to(across_date_line[1]) - 22.2).abs() < 0.1);
    }
}

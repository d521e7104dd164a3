//! Pens and colours, by the numbers that the tablet stores. Unknown numbers are kept.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pen(pub u32);

/// How a pen's strokes are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nib {
    Solid,
    Brush,
    Pencil,
    MechanicalPencil,
    Highlighter,
    Shader,
    Eraser,
    AreaEraser,
    /// Selection tools.
    Nothing,
}

impl Pen {
    pub const BALLPOINT: Self = Self(15);
    pub const MARKER: Self = Self(16);
    pub const FINELINER: Self = Self(17);
    pub const HIGHLIGHTER: Self = Self(18);
    pub const SHADER: Self = Self(23);

    pub(crate) fn nib(self) -> Nib {
        match self.0 {
            0 | 12 => Nib::Brush,
            1 | 14 => Nib::Pencil,
            7 | 13 => Nib::MechanicalPencil,
            5 | 18 => Nib::Highlighter,
            23 => Nib::Shader,
            6 => Nib::Eraser,
            8 => Nib::AreaEraser,
            9..=11 => Nib::Nothing,
            _ => Nib::Solid,
        }
    }

    pub(crate) fn leaves_ink(self) -> bool {
        !matches!(self.nib(), Nib::Eraser | Nib::AreaEraser | Nib::Nothing)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Colour {
    pub id: u32,
    /// 0xAARRGGBB. It counts only with an id that has no colour of its own: others carry an opaque black here.
    pub argb: Option<u32>,
}

const YELLOW_HIGHLIGHT: [u8; 3] = [255, 237, 117];

impl Colour {
    pub const BLACK: Self = Self::numbered(0);
    pub const BLUE: Self = Self::numbered(6);
    pub const RED: Self = Self::numbered(7);

    pub const fn numbered(id: u32) -> Self {
        Self { id, argb: None }
    }

    pub const fn exact(argb: u32) -> Self {
        Self { id: 9, argb: Some(argb) }
    }

    /// With its own opacity, where it has one.
    pub(crate) fn as_ink(self) -> ([u8; 3], Option<f32>) {
        let rgb = match (self.id, self.argb.map(u32::to_be_bytes)) {
            (0, _) => [0, 0, 0],
            (1, _) => [144, 144, 144],
            (2, _) => [255, 255, 255],
            (3, _) => [251, 247, 25],
            (4, _) => [0, 255, 0],
            (5, _) => [255, 192, 203],
            (6, _) => [78, 105, 201],
            (7, _) => [179, 62, 57],
            (8, _) => [125, 125, 125],
            (10, _) => [161, 216, 125],
            (11, _) => [139, 208, 229],
            (12, _) => [183, 130, 205],
            (13, _) => [247, 232, 81],
            (_, Some([alpha, rgb @ ..])) => return (rgb, Some(f32::from(alpha) / 255.0)),
            (9, None) => YELLOW_HIGHLIGHT,
            (_, None) => [0, 0, 0],
        };
        (rgb, None)
    }

    /// Pale enough to read through. Before the highlighter had colours, it stored the pen's black or grey.
    pub(crate) fn as_highlight(self) -> [u8; 3] {
        match (self.id, self.argb) {
            (0..=3, _) | (14.., None) => YELLOW_HIGHLIGHT,
            (4, _) => [172, 255, 133],
            (6..=8, _) => self.as_ink().0.map(|channel| channel / 2 + 128),
            _ => self.as_ink().0,
        }
    }

    /// What a person would call it as a highlight.
    pub fn name(self) -> &'static str {
        let [red, green, blue] = self.as_highlight().map(f32::from);
        let (most, least) = (red.max(green).max(blue), red.min(green).min(blue));
        if most - least < 20.0 {
            return "grey";
        }
        let hue = (3f32.sqrt() * (green - blue)).atan2(2.0 * red - green - blue).to_degrees().rem_euclid(360.0);
        match hue as u32 {
            12..42 => "orange",
            42..70 => "yellow",
            70..165 => "green",
            165..260 => "blue",
            _ => "pink",
        }
    }
}

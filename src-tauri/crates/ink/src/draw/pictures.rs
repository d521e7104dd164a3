//! Pictures placed on a page. One whose file is missing is shown as a crossed box.

use image::imageops;
use tiny_skia::{FilterQuality, IntSize, PathBuilder, Pixmap, PixmapPaint, Stroke, Transform};

use super::{Canvas, solid};
use crate::Rect;
use crate::geometry::{apply, is_in_reach};
use crate::page::Picture;

impl Canvas {
    pub(super) fn picture(
        &mut self,
        picture: &Picture,
        place: Transform,
        files: &dyn Fn(&str) -> Option<Vec<u8>>,
    ) -> Result<(), String> {
        let corners = picture.corners.map(|(x, y)| apply(place, x, y));
        let bounds = corners.iter().map(|(x, y)| Rect::around(*x, *y, 0.0)).reduce(Rect::union);
        if !corners.iter().all(|(x, y)| is_in_reach(*x, *y))
            || bounds.and_then(|b| b.intersection(self.region)).is_none()
        {
            return Ok(());
        }
        let [origin, right, opposite, down] = corners.map(|(x, y)| apply(self.view, x, y));
        let (across, along) = ((right.0 - origin.0, right.1 - origin.1), (down.0 - origin.0, down.1 - origin.1));
        let file = picture.name.as_deref().and_then(files);
        let shown = (across.0.hypot(across.1), along.0.hypot(along.1));
        let Some(pixels) = file.as_deref().and_then(|file| decode(file, shown)) else {
            let mut crossed = PathBuilder::new();
            crossed.move_to(origin.0, origin.1);
            [right, opposite, down, origin, opposite, right, down].iter().for_each(|(x, y)| crossed.line_to(*x, *y));
            if let Some(crossed) = crossed.finish() {
                self.pixmap.stroke_path(&crossed, &solid([170; 3]), &Stroke::default(), Transform::identity(), None);
            }
            return Err(format!("A picture's file {}.", if file.is_some() { "cannot be read" } else { "is missing" }));
        };
        let fit = Transform::from_row(across.0, across.1, along.0, along.1, origin.0, origin.1)
            .pre_scale(1.0 / pixels.width() as f32, 1.0 / pixels.height() as f32);
        let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..PixmapPaint::default() };
        self.pixmap.draw_pixmap(0, 0, pixels.as_ref(), &paint, fit, None);
        Ok(())
    }
}

/// No larger than it is shown, since sampling a large picture would drop its thin lines.
fn decode(file: &[u8], (width, height): (f32, f32)) -> Option<Pixmap> {
    let mut picture = image::load_from_memory(file).ok()?.into_rgba8();
    for image::Rgba([red, green, blue, alpha]) in picture.pixels_mut() {
        let premultiplied = tiny_skia::ColorU8::from_rgba(*red, *green, *blue, *alpha).premultiply();
        (*red, *green, *blue) = (premultiplied.red(), premultiplied.green(), premultiplied.blue());
    }
    let (width, height) = (picture.width().min(width.ceil() as u32), picture.height().min(height.ceil() as u32));
    let size = IntSize::from_wh(width, height)?;
    Pixmap::from_vec(imageops::thumbnail(&picture, width, height).into_raw(), size)
}

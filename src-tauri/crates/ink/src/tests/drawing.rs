use super::{BLACK, Drawn, WHITE, stroke};
use crate::write::PageWriter;
use crate::{Colour, Page, Paper, Pen, Sheet, Stroke, Surroundings, read};

const ERASER: Pen = Pen(6);
const AREA_ERASER: Pen = Pen(8);
const YELLOW: [u8; 3] = [255, 237, 117];

fn across(pen: Pen, colour: Colour, width: f32) -> Stroke {
    stroke(pen, colour, width, &[(-200.0, 500.0), (200.0, 500.0)])
}

fn down(pen: Pen, colour: Colour, width: f32) -> Stroke {
    stroke(pen, colour, width, &[(0.0, 300.0), (0.0, 700.0)])
}

#[test]
fn a_stroke_is_as_wide_as_each_of_its_points_says() {
    let mut wedge = across(Pen::BALLPOINT, Colour::BLACK, 4.0);
    wedge.points[1].width = 60.0;
    let drawn = Drawn::of(&PageWriter::default().stroke(&wedge).finish());
    let width_at = |x| (400..600).filter(|y| drawn.at(x, *y as f32)[0] < 128).count();
    assert_eq!([-200.0, 0.0, 199.0].map(width_at), [4, 32, 60]);
}

#[test]
fn a_highlighter_leaves_writing_black_and_is_even_where_it_crosses_itself() {
    let looped = [(-200.0, 500.0), (200.0, 500.0), (100.0, 400.0), (100.0, 600.0)];
    let mut page = PageWriter::default();
    page.stroke(&down(Pen::FINELINER, Colour::BLACK, 6.0));
    let drawn = Drawn::of(&page.stroke(&stroke(Pen::HIGHLIGHTER, Colour::exact(0xffff_ed75), 30.0, &looped)).finish());
    assert_eq!([0.0, -100.0, 100.0].map(|x| drawn.at(x, 500.0)), [BLACK, YELLOW, YELLOW]);
    assert_eq!(drawn.at(-205.0, 500.0), WHITE, "its ends are flat");
}

#[test]
fn a_shader_builds_up_stroke_by_stroke() {
    let shade = Colour::exact(0x4000_0000);
    let mut page = PageWriter::default();
    let drawn =
        Drawn::of(&page.stroke(&across(Pen::SHADER, shade, 40.0)).stroke(&down(Pen::SHADER, shade, 40.0)).finish());
    assert_eq!([drawn.at(100.0, 500.0), drawn.at(0.0, 500.0)], [[191; 3], [143; 3]]);
}

#[test]
fn erasers_take_ink_from_their_own_layer_alone() {
    let lasso = [(100.0, 450.0), (150.0, 450.0), (150.0, 550.0), (100.0, 550.0)];
    let mut page = PageWriter::default();
    page.stroke(&across(Pen::FINELINER, Colour::BLACK, 10.0)).layer(true);
    page.stroke(&across(Pen::FINELINER, Colour::RED, 40.0)).stroke(&down(ERASER, Colour::BLACK, 30.0));
    let drawn = Drawn::of(&page.stroke(&stroke(AREA_ERASER, Colour::BLACK, 2.0, &lasso)).finish());
    for erased in [0.0, 125.0] {
        assert_eq!([drawn.at(erased, 500.0), drawn.at(erased, 515.0)], [BLACK, WHITE]);
    }
    assert_eq!(drawn.at(-100.0, 500.0), Colour::RED.as_ink().0);
}

#[test]
fn a_hidden_layer_is_counted_but_not_shown() {
    let file = PageWriter::default().layer(false).stroke(&across(Pen::MARKER, Colour::BLACK, 20.0)).finish();
    let page = read(&file).unwrap();
    assert_eq!((page.stroke_count(), page.has_handwriting(), Drawn::of(&file).at(0.0, 500.0)), (1, false, WHITE));
}

#[test]
fn an_unknown_pen_of_an_unknown_colour_still_writes() {
    let file = PageWriter::default().stroke(&across(Pen(77), Colour::numbered(99), 8.0)).finish();
    assert_eq!(Drawn::of(&file).at(0.0, 500.0), BLACK);
}

#[test]
fn a_long_page_is_sliced_with_overlap_and_its_pixels_are_capped() {
    let long = stroke(Pen::FINELINER, Colour::BLACK, 4.0, &[(0.0, 100.0), (0.0, 90_000.0)]);
    let page = read(&PageWriter::default().stroke(&long).finish()).unwrap();
    let sheet = Sheet::new(&page, Surroundings::default());
    let slices = sheet.slices();
    assert_eq!((slices[0].top, slices[slices.len() - 1].bottom.round()), (0.0, sheet.bounds().bottom));
    assert!(slices.windows(2).all(|pair| pair[0].bottom - pair[1].top > 100.0 && pair[0].height() < 1873.0));
    let raster = sheet.draw(sheet.bounds(), 10.0).unwrap();
    assert_eq!((raster.width(), raster.height()), (499, 32_000));
}

#[test]
fn templates_are_drawn_by_their_names_and_landscape_paper_is_turned() {
    let marks = |name| {
        let surroundings = Surroundings { paper: Paper::Template(name), ..Surroundings::default() };
        let raster = Drawn::among(&Page::default(), surroundings).raster;
        raster.pixmap.pixels().iter().filter(|pixel| pixel.red() < 255).count()
    };
    let counts = ["Blank", "P Dots S", "P Lines medium", "P Grid medium"].map(marks);
    assert!(counts[0] == 0 && counts.is_sorted_by(|a, b| a < b), "{counts:?}");
    let wide = Drawn::among(&Page::default(), Surroundings { is_landscape: true, ..Surroundings::default() }).raster;
    assert_eq!((wide.width(), wide.height()), (1872, 1404));
}

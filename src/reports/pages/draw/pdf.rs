//! A picture as a PDF file of one page. Its text stays text, and its font is embedded, as publishers ask.

use std::collections::BTreeMap;

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;
use ttf_parser::{Face, GlyphId};

use super::labels::FONT_SIZE;
use super::picture::{Colour, Mark, OPACITY, Paint, Picture, Point, Text};
use crate::common::printable_line;

const POINTS_A_PIXEL: f32 = 72.0 / 96.0;
const FONT: Name = Name(b"F");
const TRANSLUCENT: Name = Name(b"T");
/// A subset's name begins with six capitals.
const FONT_NAME: Name = Name(b"GRIDRA+DejaVuSansCondensed");
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// The glyphs that a picture uses.
struct Font {
    face: Face<'static>,
    subset: GlyphRemapper,
    /// By their numbers in the subset.
    characters: BTreeMap<u16, char>,
}

/// `label` with the code of each character that the font lacks, as in `U+56F2 7881`.
pub fn in_the_font(label: &str) -> String {
    let (face, mut spelt, mut is_in_codes) = (Font::new().face, String::new(), false);
    for character in printable_line(label).chars() {
        let is_missing = face.glyph_index(character).is_none();
        if (is_missing || is_in_codes)
            && character != ' '
            && !spelt.is_empty()
            && !spelt.ends_with(' ')
        {
            spelt.push(' ');
        }
        spelt += &match (is_missing, is_in_codes) {
            (true, false) => format!("U+{:04X}", u32::from(character)),
            (true, true) => format!("{:04X}", u32::from(character)),
            (false, _) => character.into(),
        };
        is_in_codes = is_missing;
    }
    spelt
}

pub fn pdf_of(picture: &Picture) -> Vec<u8> {
    let [width, height] = [picture.width, picture.height].map(|side| POINTS_A_PIXEL * side as f32);
    let (mut content, mut font) = (Content::new(), Font::new());
    content.transform([POINTS_A_PIXEL, 0.0, 0.0, -POINTS_A_PIXEL, 0.0, height]);
    for mark in &picture.marks {
        content.save_state();
        match mark {
            Mark::Path(points, paint) => {
                shape(&mut content, paint, &|content| path(content, points))
            }
            Mark::Circle(centre, radius, paint) => {
                shape(&mut content, paint, &|content| circle(content, *centre, *radius));
            }
            Mark::Text(text) => font.show(&mut content, text),
        }
        content.restore_state();
    }

    let (mut pdf, mut ids) = (Pdf::new(), Ref::new(1));
    let [catalog, pages, page_id, contents, translucent] = [(); 5].map(|()| ids.bump());
    let font = font.embed(&mut pdf, &mut ids);
    // The version that pdfTeX writes, and includes without a warning.
    pdf.set_version(1, 5);
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([page_id]).count(1);
    pdf.stream(contents, &content.finish());
    pdf.ext_graphics(translucent).non_stroking_alpha(OPACITY as f32);
    let mut page = pdf.page(page_id);
    page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(contents);
    let mut resources = page.resources();
    resources.fonts().pair(FONT, font);
    resources.ext_g_states().pair(TRANSLUCENT, translucent);
    resources.finish();
    page.finish();
    pdf.finish()
}

fn shares(colour: Colour) -> [f32; 3] {
    colour.map(|level| f32::from(level) / 255.0)
}

fn shape(content: &mut Content, paint: &Paint, trace: &dyn Fn(&mut Content)) {
    if let Some([red, green, blue]) = paint.fill.map(shares) {
        content.set_fill_rgb(red, green, blue);
    }
    if let Some((colour, width)) = paint.stroke {
        let [red, green, blue] = shares(colour);
        content.set_stroke_rgb(red, green, blue).set_line_width(width as f32);
        content.set_dash_pattern(paint.dashes.iter().map(|&length| length.into()), 0.0);
    }
    if paint.is_translucent {
        content.set_parameters(TRANSLUCENT);
    }
    trace(content);
    match (paint.fill, paint.stroke) {
        (Some(_), Some(_)) => content.close_fill_nonzero_and_stroke(),
        (Some(_), None) => content.fill_nonzero(),
        (None, _) => content.stroke(),
    };
}

fn path(content: &mut Content, points: &[Point]) {
    for (index, &(x, y)) in points.iter().enumerate() {
        let step = if index == 0 { Content::move_to } else { Content::line_to };
        step(content, x as f32, y as f32);
    }
}

/// As four Bézier curves.
fn circle(content: &mut Content, (x, y): Point, radius: f64) {
    const REACH: f32 = 0.5523;
    let (x, y, mut across, mut down) = (x as f32, y as f32, radius as f32, 0.0);
    content.move_to(x + across, y);
    for _ in 0..4 {
        let (from, to) = ((x + across, y + down), (x - down, y + across));
        let first = (from.0 - REACH * down, from.1 + REACH * across);
        content.cubic_to(first.0, first.1, to.0 + REACH * across, to.1 + REACH * down, to.0, to.1);
        (across, down) = (-down, across);
    }
}

impl Font {
    fn new() -> Self {
        let face = Face::parse(dejavu::sans_condensed::regular(), 0).expect("the font is built in");
        Self { face, subset: GlyphRemapper::new(), characters: BTreeMap::new() }
    }

    /// A length of the font's, in thousandths of its size.
    fn length(&self, units: impl Into<f32>) -> f32 {
        1000.0 * units.into() / f32::from(self.face.units_per_em())
    }

    fn advance(&self, glyph: u16) -> f32 {
        self.length(self.face.glyph_hor_advance(GlyphId(glyph)).unwrap_or(0))
    }

    fn show(&mut self, content: &mut Content, text: &Text) {
        let (mut codes, mut width) = (Vec::new(), 0.0);
        for character in text.words.chars() {
            let GlyphId(glyph) = self.face.glyph_index(character).unwrap_or_default();
            let code = self.subset.remap(glyph);
            self.characters
                .insert(code, if glyph == 0 { char::REPLACEMENT_CHARACTER } else { character });
            codes.extend(code.to_be_bytes());
            width += self.advance(glyph) * FONT_SIZE as f32 / 1000.0;
        }
        let (x, y) = text.base();
        let (x, y, lead) = (x as f32, y as f32, width * f32::from(text.anchor as u8) / 2.0);
        let matrix = if text.reads_upwards {
            [0.0, -1.0, -1.0, 0.0, x, y + lead]
        } else {
            [1.0, 0.0, 0.0, -1.0, x - lead, y]
        };
        let [red, green, blue] = shares(text.colour);
        content.set_fill_rgb(red, green, blue).begin_text().set_font(FONT, FONT_SIZE as f32);
        content.set_text_matrix(matrix).show(Str(&codes)).end_text();
    }

    fn embed(&self, pdf: &mut Pdf, ids: &mut Ref) -> Ref {
        let [font, glyphs, descriptor, file, unicode] = [(); 5].map(|()| ids.bump());
        pdf.type0_font(font)
            .base_font(FONT_NAME)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs)
            .to_unicode(unicode);
        pdf.cid_font(glyphs)
            .subtype(CidFontType::Type2)
            .base_font(FONT_NAME)
            .system_info(IDENTITY)
            .font_descriptor(descriptor)
            .cid_to_gid_map_predefined(Name(b"Identity"))
            .widths()
            .consecutive(0, self.subset.remapped_gids().map(|glyph| self.advance(glyph)));
        let bounds = self.face.global_bounding_box();
        let [left, bottom, right, top] = [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max]
            .map(|units| self.length(units));
        pdf.font_descriptor(descriptor)
            .name(FONT_NAME)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(self.length(self.face.ascender()))
            .descent(self.length(self.face.descender()))
            .cap_height(self.length(self.face.ascender()))
            .stem_v(80.0)
            .font_file2(file);
        let subset = subsetter::subset(dejavu::sans_condensed::regular(), 0, &self.subset);
        pdf.stream(file, &subset.expect("the font is built in"));
        let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        self.characters.iter().for_each(|(&code, &character)| map.pair(code, character));
        pdf.cmap(unicode, &map.finish());
        font
    }
}

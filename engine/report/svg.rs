//! Draws a case's steps as SVG. Each device's lanes (host, streams and graphs) are the columns.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::plan_record::{Edge, PlanRecord, Step};
use super::render::one_line;

const STYLE: &str = include_str!("svg.css");
/// The width of a character of the monospaced font. All sizes are in pixels.
const CHARACTER: usize = 7;
const MAX_CHARACTERS: usize = 30;
const BOX: [usize; 2] = [MAX_CHARACTERS * CHARACTER + 20, 40];
const PITCH: [usize; 2] = [BOX[0] + 60, BOX[1] + 40];
const HEADING: usize = 44;

/// The top left corner of a step's box.
#[derive(Clone, Copy)]
struct Corner {
    x: usize,
    y: usize,
}

pub fn svg(plan: &PlanRecord) -> String {
    let mut lanes =
        BTreeMap::from_iter(plan.steps.iter().map(|step| ((step.device, &*step.lane), 0)));
    lanes.values_mut().zip(0..).for_each(|(column, number)| *column = number);
    let corners = lay_out(plan, &lanes);
    let bottom = corners.iter().map(|corner| corner.y + BOX[1]).max().unwrap_or(HEADING) + 16;
    let (width, height) =
        (lanes.len().max(1) * PITCH[0], bottom + if plan.omitted > 0 { 24 } else { 0 });

    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         viewBox='0 0 {width} {height}'>\n<style>{STYLE}</style>\n\
         <marker id='tip' viewBox='0 0 8 8' refX='8' refY='4' markerWidth='8' markerHeight='8' \
         markerUnits='userSpaceOnUse' orient='auto'><path d='M0 0L8 4L0 8z'/></marker>\n\
         <rect class='page' width='{width}' height='{height}'/>\n"
    );
    for ((device, lane), column) in &lanes {
        let (x, width) = (column * PITCH[0] + 4, PITCH[0] - 8);
        _ = writeln!(
            svg,
            "<rect class='lane' x='{x}' y='4' width='{width}' height='{}' rx='6'/>",
            bottom - 8
        );
        svg += &text("heading", x + width / 2, 26, &format!("device {device}, {lane}"));
    }
    let edges = plan.steps.iter().zip(&corners).flat_map(|(step, &to)| {
        let corners = &corners;
        step.follows.iter().filter_map(move |edge| Some(arrow(edge, *corners.get(edge.step)?, to)))
    });
    let (lines, labels): (String, String) = edges.unzip();
    svg += &lines;
    svg.extend(plan.steps.iter().zip(&corners).map(|(step, &corner)| boxed(step, corner)));
    svg += &labels;
    if plan.omitted > 0 {
        svg +=
            &text("place", PITCH[0] / 2, bottom + 14, &format!("and {} more steps", plan.omitted));
    }
    svg + "</svg>\n"
}

/// Places each step as near the top as its lane and the steps that it follows allow.
fn lay_out(plan: &PlanRecord, lanes: &BTreeMap<(usize, &str), usize>) -> Vec<Corner> {
    let (mut corners, mut free) = (Vec::<Corner>::new(), vec![HEADING; lanes.len()]);
    for step in &plan.steps {
        let column = lanes[&(step.device, &*step.lane)];
        let earlier = step.follows.iter().filter_map(|edge| corners.get(edge.step));
        let y = earlier.map(|corner| corner.y + PITCH[1]).fold(free[column], usize::max);
        free[column] = y + PITCH[1];
        corners.push(Corner { x: column * PITCH[0] + (PITCH[0] - BOX[0]) / 2, y });
    }
    corners
}

fn boxed(step: &Step, Corner { x, y }: Corner) -> String {
    let ([width, height], middle) = (BOX, x + BOX[0] / 2);
    let class = if step.blamed { "step blamed" } else { "step" };
    let file = step.file.rsplit('/').next().unwrap_or_default();
    format!("<rect class='{class}' x='{x}' y='{y}' width='{width}' height='{height}' rx='5'/>\n")
        + &text("label", middle, y + 17, &step.label)
        + &text("place", middle, y + 32, &format!("{file}:{}", step.line))
}

/// A dependency's line and label. The line is solid if a wait enforces the order, and else dashed.
fn arrow(edge: &Edge, from: Corner, to: Corner) -> (String, String) {
    let class = if edge.kept_by.is_some() { "edge" } else { "edge implied" };
    let reasons = edge.reasons.join(", ").replace('`', "");
    let (path, label) = if from.x == to.x && to.y > from.y + PITCH[1] {
        // The arrow curves round any boxes between the two steps.
        let (side, y0, y1) = (to.x + BOX[0], from.y + BOX[1] / 2, to.y + BOX[1] / 2);
        let path = format!("M{side} {y0}C{0} {y0} {0} {y1} {side} {y1}", side + 34);
        (path, text("reason aside", side + 20, to.y - 4, &reasons))
    } else {
        let (x0, x1, y0, y1) = (from.x + BOX[0] / 2, to.x + BOX[0] / 2, from.y + BOX[1], to.y);
        // The arrow runs down its own lane, and crosses over in the gap just above its target.
        let bend = y1.saturating_sub(PITCH[1] - BOX[1]).max(y0);
        let middle = bend.midpoint(y1);
        let path = format!("M{x0} {y0}V{bend}C{x0} {middle} {x1} {middle} {x1} {y1}");
        (path, text("reason", x0.midpoint(x1), middle + 3, &reasons))
    };
    (format!("<path class='{class}' d='{path}'/>\n"), label)
}

fn text(class: &str, x: usize, y: usize, whole: &str) -> String {
    let whole = one_line(whole);
    let mut shown: String = whole.chars().take(MAX_CHARACTERS - 1).collect();
    let rest = &whole[shown.len()..];
    shown += if rest.chars().nth(1).is_some() { "…" } else { rest };
    let title =
        if shown == whole { String::new() } else { format!("<title>{}</title>", escaped(&whole)) };
    format!("<text class='{class}' x='{x}' y='{y}'>{}{title}</text>\n", escaped(&shown))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

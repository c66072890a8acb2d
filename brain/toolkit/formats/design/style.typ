// The look of a PDF. typesetting.py puts the settings before this, and the text after it.
#let turned = direction == rtl
#let near() = if text.dir == rtl { "right" } else { "left" }
#set document(title: title)
#set page(
  width: paper.at(0),
  height: paper.at(1),
  margin: (x: margin, top: 22mm, bottom: 24mm),
  header: text(8.5pt, muted, running-head),
  footer: context {
    set text(8.5pt, muted)
    let (now, last) = (counter(page).get().first(), counter(page).final().first())
    if last > 1 or own-footer {
      block(width: 100%, stroke: (top: 0.5pt + hairline), inset: (top: 7pt), grid(
        columns: (1fr, auto),
        column-gutter: 2em,
        align(start, running-foot), text(dir: ltr)[#now / #last],
      ))
    }
  },
)
// Fixed edges keep the scripts of different fonts on one baseline.
#set text(font: fonts, size: 10.5pt, fill: ink, dir: direction, hyphenate: false, top-edge: 0.75em)
#set par(leading: if turned { 0.9em } else { 0.72em }, spacing: if layout-name == "letter" { 1.8em } else { 1.3em })
#set list(indent: 0.4em, spacing: 0.9em, marker: (text(accent)[•], text(accent)[–]))
#set enum(indent: 0.4em, spacing: 0.9em)
// A font's own raised digits are copied as plain ones, so that 10⁶ would be read as 106.
#set super(typographic: false, size: 0.65em, baseline: -0.5em)
#set sub(typographic: false, size: 0.65em, baseline: 0.2em)
#set figure(numbering: none)
#show figure.caption: set text(0.88em, muted)
#show heading: set text(accent)
#show heading: set par(leading: 0.55em)
#show heading: set block(above: 1.7em, below: 0.95em)
#show heading.where(level: 1): set text(22pt)
#show heading.where(level: 1): set block(above: 1.2em, below: 0.75em)
#show heading.where(level: 2): set text(if layout-name in ("letter", "invoice") { 11.5pt } else { 14.5pt })
#show heading.where(level: 3): set text(11.5pt, ink)
#show link: it => if type(it.dest) == str { underline(text(accent, it)) } else { it }
#show raw: set text(dir: ltr)
#show raw.where(block: true): it => block(width: 100%, fill: luma(246), inset: 8pt, radius: 3pt, align(left, it))
// A long address or hash may break anywhere, or it would run off the page.
#show regex("[!-~]{28,}"): it => it.text.clusters().join(box())

// Its lines are set apart by its own size, and not by the body's.
#let display(size, body, colour) = par(leading: 0.5 * size, text(size, colour, weight: "bold", body))
#let rule = line(length: 100%, stroke: 0.5pt + hairline)
#let quoted(body) = context block(
  width: 100%,
  inset: (x: 11pt, y: 4pt),
  stroke: ((near()): 2pt + hairline),
  text(muted, body),
)
#let callout(colour, breakable, body) = context block(
  width: 100%,
  inset: (x: 13pt, y: 12pt),
  breakable: breakable,
  fill: colour.lighten(92%),
  stroke: ((near()): 3pt + colour),
  body,
)
#let tiles(across, size, ..tiles) = block(breakable: false, above: 1.5em, below: 1.5em, grid(
  columns: (1fr,) * across,
  gutter: 8pt,
  inset: (x: 11pt, y: 13pt),
  ..tiles
    .pos()
    .map(((value, label, note)) => grid.cell(fill: tint, {
      set par(leading: 0.5em, spacing: 7.5pt)
      par(text(9pt, muted, label))
      display(size, value, accent)
      if note != none { par(text(8.5pt, muted, note)) }
    })),
))
// A short table stays on one page, and no row is split unless it might be taller than a page.
#let tabled(widths, sides, size, short, tall, ..cells) = block(breakable: not short, above: 1.4em, below: 1.5em, {
  set text(size)
  set par(leading: 0.6em)
  set table.cell(breakable: tall)
  table(
    columns: widths,
    align: sides,
    inset: (x: 0.6em, y: 0.8em),
    stroke: (_, _) => (bottom: 0.5pt + hairline),
    ..cells,
  )
})
#let head(..span, body) = table.cell(..span, fill: accent, stroke: none, text(white, weight: "bold", body))
#let total(..span, body) = table.cell(..span, fill: tint, text(weight: "bold", body))
#let parties(names, ..bodies) = block(below: 1.8em, grid(
  columns: (1fr,) * names.len(),
  column-gutter: 8pt,
  row-gutter: 1em,
  ..names.map(name => text(9pt, muted, name)),
  ..bodies.pos().map(body => text(10pt, body)),
))

#let masthead(title, subtitle, logo) = block(
  width: 100%,
  below: 2.2em,
  inset: (bottom: 14pt),
  stroke: (bottom: 1.5pt + accent),
  grid(
    columns: (1fr, auto),
    column-gutter: 1em,
    align: horizon,
    {
      set par(leading: 0.55em, spacing: 11pt)
      display(if layout-name == "invoice" { 26pt } else { 19pt }, title, accent)
      if subtitle != none { par(text(if layout-name == "invoice" { 11pt } else { 9.5pt }, muted, subtitle)) }
    },
    logo,
  ),
)
// The contents share the cover, so they need no heading in the document's language.
#let cover(title, size, subtitle, logo, entries) = page(header: none, footer: none, {
  block(width: 100%, fill: accent, outset: (x: margin, top: 22mm), inset: (bottom: 16mm), below: 14mm, {
    v(paper.at(1) * if entries.len() > 14 or paper.at(0) > paper.at(1) { 0.04 } else { 0.2 })
    set text(white)
    set par(leading: 0.55em, spacing: 8mm)
    show link: it => it.body
    display(size, title, white)
    if subtitle != none { par(leading: 0.8em, text(13pt, subtitle)) }
  })
  if logo != none { block(below: 12mm, logo) }
  for (depth, target, name) in entries {
    set text(if depth == 0 { 11pt } else { 10pt }, if depth == 0 { ink } else { muted })
    link(target, block(width: 100%, spacing: 0pt, inset: (y: 8pt), stroke: (bottom: 0.5pt + hairline), grid(
      columns: (depth * 1.4em, 1fr, 3em),
      [], name, align(end, text(accent, weight: "bold", context str(counter(page).at(target).first()))),
    )))
  }
})

// How each block of the report model (reports/blocks.py) is drawn.
#let data = json(bytes(sys.inputs.volume))

#let sans = ("Source Sans 3", "DejaVu Sans Mono")
#let mono = ("DejaVu Sans Mono", "Source Sans 3")
#let navy = rgb("#16345f")
#let rule = rgb("#c9d0da")
#let hairline = 0.4pt + rule
#let colours = (
  plain: rgb("#1d2430"), muted: rgb("#5a6577"), good: rgb("#1a7a3e"), warning: rgb("#8f5a00"), danger: rgb("#b3261e"),
  user: rgb("#1d5fc2"), agent: rgb("#6a44bd"), examiner: rgb("#0b6b6b"), mask: rgb("#754a00"), spelled: rgb("#b3261e"),
  withheld: white,
)
#let fills = (
  muted: rgb("#f4f6f8"), good: rgb("#e6f5eb"), warning: rgb("#fef5df"), danger: rgb("#fdeeec"), user: rgb("#edf3fe"),
  agent: rgb("#f6f4fc"), examiner: rgb("#e5f4f3"), mask: rgb("#fde3ad"), spelled: rgb("#fbdcd8"),
  withheld: rgb("#39424f"), added: rgb("#dff3e5"), removed: rgb("#fbe3e0"),
)

// An empty box lets a long string wrap without adding a character to what is searched or copied.
#let wrapping(string) = if "\u{200b}" in string { string.split("\u{200b}").map(text).join(box()) } else { string }

#let span((string, colour, bold, fixed, target)) = {
  let body = wrapping(string)
  if bold { body = text(weight: 600, body) }
  if fixed { body = text(0.86em, font: mono, body) }
  if colour in ("mask", "spelled", "withheld") { body = highlight(fill: fills.at(colour), radius: 1.5pt, top-edge: 0.85em, bottom-edge: -0.25em, body) }
  if colour != "plain" { body = text(colours.at(colour), body) }
  if target in data.anchors { link(label(target), text(colours.user, body)) } else { body }
}
#let spans(all) = all.map(span).join()
// About how many lines some spans fill.
#let lines-of(all, width) = {
  let string = "" + all.map(array.first).join()
  string.len() / width + string.split("\n").len()
}
#let anchored(node, body) = if node.anchor == "" { body } else [#body#label(node.anchor)]

#let title(node) = {
  let number = if node.number != "" { if node.level == 1 { box(width: 1.4em, node.number) + " " } else { node.number + "\u{2002}" } }
  anchored(node, heading(level: node.level, outlined: node.listed, bookmarked: node.level < 3, number + spans(node.text)))
}

#let paragraph(node) = block(sticky: node.leads, spacing: 8pt, text(if node.small { 8.3pt } else { 9.5pt }, spans(node.text)))

#let banner(node) = block(
  width: 100%, inset: (x: 8pt, y: 6pt), fill: fills.at(node.colour), stroke: (left: 2.5pt + colours.at(node.colour)),
  breakable: false, text(9pt, spans(node.text)),
)

#let fields(node, size: 9pt, gap: 5.5pt) = {
  set text(size)
  set par(leading: 0.5em)
  block(sticky: node.leads, above: 7pt, below: 8pt, grid(
    columns: (9.2em, 1fr), row-gutter: gap, column-gutter: 6pt,
    ..node.rows.map(((name, value)) => (text(colours.muted, name), spans(value))).flatten(),
  ))
}

#let tiles(node) = grid(
  columns: node.tiles.map(_ => 1fr), gutter: 5pt, inset: (x: 8pt, y: 9pt), fill: fills.muted,
  ..node.tiles.map(tile => stack(
    spacing: 7pt, text(17pt, colours.at(tile.colour), weight: 600, tile.number), text(8.5pt, colours.muted, tile.label),
  )),
)

#let chart(node) = block(breakable: false, {
  set text(8pt, colours.muted)
  let bar(count) = if count > 0 { rect(width: 100%, height: calc.max(1pt, 56pt * count / node.peak), fill: colours.user) }
  block(below: 5pt, stroke: (bottom: 0.6pt + colours.muted), grid(
    columns: node.counts.map(_ => 1fr), rows: 56pt, column-gutter: 1.5pt, align: bottom, ..node.counts.map(bar),
  ))
  block(below: 7pt, node.ticks.map(text).join(h(1fr)))
  node.caption
})

#let rows(node) = {
  set text(if node.dense { 7.3pt } else { 8.2pt })
  set par(leading: 0.45em)
  block(below: 9pt, table(
    columns: node.columns.map(column => column.width * 1fr),
    align: node.columns.map(column => if column.right { right } else { left }),
    inset: node.columns.map(column => (left: 4pt, right: if column.right { 8pt } else { 4pt }, y: if node.dense { 2.5pt } else { 3.3pt })),
    stroke: (x: none, top: none, bottom: hairline),
    fill: (_, y) => if y == 0 { rgb("#e9edf3") },
    table.header(..node.columns.map(column => text(8pt, navy, weight: 600, column.title))),
    ..node.rows.map(row => row.map(cell => table.cell(breakable: lines-of(cell, 40) > 15, spans(cell)))).join(),
  ))
}

#let passage((style, body), tail: none) = if style == "prose" {
  block(width: 100%, spacing: 5pt, spans(body) + tail)
} else {
  block(
    width: 100%, spacing: 4.4pt, outset: (x: 3pt, y: 2.2pt), fill: fills.at(style, default: none),
    text(7.6pt, font: mono, if body == () { " " } else { spans(body) }) + tail,
  )
}

#let quotation(quote, tail: none) = {
  for (at, each) in quote.passages.enumerate(start: 1) { passage(each, tail: if at == quote.passages.len() { tail }) }
  if quote.omitted != "" { block(above: 6pt, text(8pt, colours.warning, quote.omitted)) }
}

#let extra(quote) = {
  block(above: 6pt, below: 3pt, sticky: quote.passages != (), text(8pt, spans(quote.caption)))
  if quote.passages != () {
    block(width: 100%, above: 4pt, below: 5pt, inset: (x: 5pt, y: 4pt), fill: white, stroke: hairline, quotation(quote))
  }
}

// Inside an SVG, since typst reads no base64 itself.
#let picture(one) = block(breakable: false, spacing: 6pt, {
  let size = " width='" + str(one.width) + "' height='" + str(one.height) + "'"
  let svg = "<svg xmlns='http://www.w3.org/2000/svg'" + size + "><image" + size + " href='" + one.address + "'/></svg>"
  let scale = calc.min(0.75, 400 / one.width, 260 / one.height)
  box(stroke: hairline, image(bytes(svg), format: "svg", width: one.width * scale * 1pt))
  block(above: 4pt, text(8pt, spans(one.caption)))
})

#let note(quote) = block(
  width: 100%, spacing: 6pt, inset: 6pt, fill: fills.examiner, stroke: 0.5pt + colours.examiner, sticky: true,
  { block(spacing: 6pt, text(8.3pt, spans(quote.caption))); quotation(quote) },
)

// A short card stays on one page with its citation.
#let is-long(node, width: 90) = {
  let quotes = node.extras + (node.body, node.note).filter(each => each != none)
  let texts = (node.remarks,) + quotes.map(quote => quote.passages.map(array.last)).join()
  texts.map(each => lines-of(each, width)).sum() + 2 * quotes.len() + 20 * node.pictures.len() > 20
}

#let card(node, width: 90) = {
  set text(9.2pt)
  set par(leading: 0.48em)
  let head = grid(
    columns: (1fr, auto), column-gutter: 8pt, text(8.8pt, spans(node.head)),
    if not node.filled { text(7pt, spans(node.citation)) + h(8pt) } + text(7.8pt, colours.muted, node.time),
  )
  let long = is-long(node, width: width)
  let body = {
    block(sticky: node.body != none, below: 5pt, anchored(node, head))
    // The citation ends the card's last line of text, if there is room.
    let cited = if node.filled and node.citation != () { text(7pt, spans(node.citation)) }
    let last = if cited == none or node.extras + node.pictures != () or (node.note != none and not long) { none }
      else if node.remarks != () { "remarks" }
      else if node.body != none and node.body.passages != () and node.body.omitted == "" { "body" }
    let tail = [ ] + box(width: 8pt) + h(1fr) + sym.wj + box(cited)
    if node.note != none and long { note(node.note) }
    if node.body != none {
      set text(8.5pt, colours.muted) if not node.filled
      quotation(node.body, tail: if last == "body" { tail })
    }
    if node.remarks != () { block(width: 100%, spacing: 5pt, text(8pt, spans(node.remarks)) + if last == "remarks" { tail }) }
    for each in node.extras { extra(each) }
    for each in node.pictures { picture(each) }
    if node.note != none and not long { note(node.note) }
    if cited != none and last == none { block(above: 4pt, width: 100%, align(right, cited)) }
  }
  let bar = if node.colour == "muted" { rule } else { colours.at(node.colour) }
  block(spacing: 3pt, inset: (left: node.depth * 12pt), block(
    width: 100%, inset: (x: 8pt, top: if node.filled { 5pt } else { 3pt }, bottom: if node.filled { 5pt } else { 2pt }),
    breakable: long, fill: if node.filled { fills.at(node.colour) }, stroke: if node.filled { (left: 2pt + bar) }, body,
  ))
}

#let side-by-side(node) = block(spacing: 3pt, breakable: node.cards.any(each => is-long(each, width: 40)), grid(
  columns: (1fr, 1fr), gutter: 3pt, ..node.cards.map(each => card(each, width: 40)),
))

#let signature(node) = block(breakable: false, grid(
  columns: (1fr, 1fr), column-gutter: 24pt, row-gutter: 8pt,
  ..node.lines.map(((caption, known)) => {
    block(width: 100%, height: 34pt, below: 5pt, inset: (bottom: 5pt), stroke: (bottom: 0.6pt), align(bottom, known))
    text(8.5pt, colours.muted, caption)
  }),
))

#let draw = (
  Heading: title, Paragraph: paragraph, Banner: banner, Fields: fields, Tiles: tiles, Chart: chart, ReportTable: rows,
  Card: card, SideBySide: side-by-side, Signature: signature, Bullets: node => list(tight: false, spacing: 0.8em, ..node.entries.map(spans)),
)

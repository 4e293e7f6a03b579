// One volume of a report. All its text arrives as JSON strings, which typst never reads as markup.
#import "blocks.typ": *

#let cover = data.cover
#let running = heading.where(outlined: true)
#let volume = if data.volumes > 1 { "Volume " + str(data.volume) + " of " + str(data.volumes) }

// Names the chapter or session that a page starts in the middle of.
#let continued() = {
  let earlier = query(running.before(here()))
  let next = query(running.after(here())).at(0, default: none)
  let fresh = next != none and next.location().page() == here().page() and next.location().position().y < 21mm
  if earlier != () and not fresh {
    box(width: 100%, height: 8pt, clip: true, inset: (top: 2.7pt), outset: (bottom: 2.5pt), align(top, text(8pt, colours.muted, earlier.last().body)))
  }
}

#set document(title: cover.title + ", " + cover.case, author: cover.author)
#set text(font: sans, size: 9.5pt, fill: colours.plain, lang: "en", region: "gb", hyphenate: false, ligatures: false)
#set par(leading: 0.55em, spacing: 0.85em, linebreaks: "simple")
#set page(
  paper: data.paper,
  margin: (x: 17mm, top: 17mm, bottom: 19mm),
  header: grid(
    columns: (1fr, auto), column-gutter: 12pt, context continued(),
    text(8pt, colours.danger, weight: 600, tracking: 0.6pt, cover.stamp),
  ),
  footer: context {
    set text(8pt, colours.muted)
    line(length: 100%, stroke: hairline)
    v(-4pt)
    cover.case
    h(1fr)
    if volume != none [#volume · ]
    [Page #here().page() of #counter(page).final().first()]
  },
)

#show heading: set text(weight: 600)
#show heading.where(level: 1): it => block(
  above: 20pt, below: 9pt, sticky: true, width: 100%, inset: (bottom: 5pt), stroke: (bottom: 0.8pt + navy),
  text(14pt, navy, it.body),
)
#show heading.where(level: 2): it => block(above: 15pt, below: 7pt, sticky: true, text(11.5pt, navy, it.body))
#show heading.where(level: 3): it => block(above: 12pt, below: 6pt, sticky: true, text(10pt, it.body))
#set outline.entry(fill: repeat(text(rule)[.], gap: 0.2em))
#show outline.entry.where(level: 1): set block(above: 6.5pt)
#show outline.entry.where(level: 1): set text(weight: 600)
#show outline.entry.where(level: 2): set block(above: 5pt)
#show outline.entry.where(level: 2): set text(9pt)
#show outline: set par(leading: 0.45em)

#let logo = if data.logo != none { image(bytes(data.logo), height: 20mm, width: auto, fit: "contain") }
#let subtitle = (cover.subtitle, volume).filter(each => each != none).join(" · ")

#if cover.compact {
  grid(
    columns: (1fr, auto), align: bottom,
    stack(spacing: 10pt, text(24pt, navy, weight: 600, cover.title), text(12pt, colours.muted, subtitle)), logo,
  )
  line(length: 100%, stroke: 1.5pt + navy)
  fields(cover.fields)
  for notice in cover.notices { banner(notice) }
} else [
  #block(height: 22mm, logo)
  #text(30pt, navy, weight: 600, cover.title)
  #v(-16pt)
  #text(15pt, colours.muted, subtitle)
  #v(4pt)
  #line(length: 100%, stroke: 1.5pt + navy)
  #v(8pt)
  #fields(cover.fields, size: 10.5pt, gap: 9pt)
  #for notice in cover.notices { banner(notice) }
  #text(9pt, colours.muted, "Made with " + cover.generator)

  // Contents that fit on one page are not split, to leave a few lines on the next.
  #let entries = outline(title: "Contents", depth: 2, indent: 1.8em)
  #context block(breakable: query(running).len() > 40, entries)
  #pagebreak()
]

#for node in data.blocks { draw.at(node.type)(node) }

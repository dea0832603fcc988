// Lays out a document's plain data. Strings are only ever shown, never evaluated.
#let doc = json(bytes(sys.inputs.document))

#let ink = rgb("#1c2430")
#let muted = rgb("#566170")
#let faint = rgb("#dfe3ea")
#let tones = (
  pass: "#14683f", approved: "#14683f", warn: "#7d5100", waived: "#7d5100", fail: "#b3261e",
  lapsed: "#b3261e", override: "#b3261e", error: "#6d2f9c", baseline: "#1558b0", note: "#1558b0",
  damaged: "#b3261e", skipped: "#566170",
)
#let serif = ("Libertinus Serif", "DejaVu Sans", ..doc.fonts)
#let sans = ("DejaVu Sans", ..doc.fonts)
#let mono = ("DejaVu Sans Mono", ..sans)
#let width = 170mm
#let small(body, size: 7.3pt, ..style) = text(font: sans, size: size, ..style, body)

// A long name has no spaces, and would run out of its column unless it may break anywhere.
#let wrapped(value, longest: 22) = if value.len() <= longest { value } else {
  for (at, word) in value.split(" ").enumerate() {
    if at > 0 { " " }
    if word.clusters().len() <= longest { word } else {
      word.clusters().chunks(6).map(part => part.join()).join(box())
    }
  }
}

#let status(key, size: 7.3pt, capitals: false) = {
  let (sign, word) = doc.statuses.at(key)
  let weight = if key in ("pass", "skipped") and not capitals { "regular" } else { "bold" }
  let label = sign + " " + if capitals { upper(word) } else { word }
  box(small(label, size: size, fill: rgb(tones.at(key)), weight: weight))
}

#let picture(item, width) = image(bytes(item.svg), format: "svg", alt: item.alt, width: width)

#let show-figure(item) = {
  let caption = block(above: 5pt, text(size: 9pt, fill: muted, wrapped(item.caption)))
  if item.across == 1 {
    return block(breakable: false, {
      for each in item.pictures { picture(each, width) }
      caption
    })
  }
  let across = item.across
  let panel = if across == 2 and item.pictures.len() > 2 { 77mm } else { width / across }
  block(breakable: item.pictures.len() > 2, {
    grid(
      columns: (1fr,) * across,
      row-gutter: 2pt,
      grid.header(grid.cell(colspan: across, picture(item.key, item.key.width * 3in / 3.3))),
      ..item.pictures.map(each => picture(each, panel)),
    )
    caption
  })
}

#let show-table(item) = {
  let kinds = item.columns.map(column => column.kind)
  let longest(at) = calc.max(
    item.columns.at(at).title.len(), ..item.rows.map(row => row.at(at).clusters().len()),
  )
  let track(at, kind) = {
    if kind == "prose" { calc.clamp(longest(at), 25, 60) * 1fr }
    else if kind != "name" { auto }
    else if "prose" not in kinds { calc.clamp(longest(at), 20, 40) * 1fr }
    else if longest(at) > 22 { 36mm }
    else { auto }
  }
  let cell(value, kind) = {
    if kind == "status" { if value != "" { status(value) } }
    else if kind == "number" { value }
    else if value.len() > 600 { table.cell(breakable: true, wrapped(value)) }
    else { wrapped(value) }
  }
  set text(font: sans, size: 7.3pt)
  set par(leading: 0.55em)
  block(above: 9pt, below: 12pt, breakable: item.rows.len() > 3, table(
    columns: kinds.enumerate().map(pair => track(..pair)),
    align: kinds.map(kind => if kind == "number" { right } else { left }),
    inset: (x, _) => (y: 3.6pt, left: if x == 0 { 0pt } else if "prose" in kinds { 9pt } else { 13pt }),
    stroke: (_, y) => (bottom: if y == 0 { 0.6pt + muted } else { 0.4pt + faint }),
    table.header(..item.columns.map(each => table.cell(align: bottom, text(fill: muted, each.title)))),
    ..item.rows.map(row => row.zip(kinds).map(pair => cell(..pair))).flatten(),
  ))
}

#let show-facts(item) = block(grid(
  columns: (34mm, 1fr),
  inset: (y: 3.8pt),
  stroke: (bottom: 0.4pt + faint),
  ..item.items.map(fact => (
    text(size: 10pt, fill: muted, fact.label),
    if fact.code {
      text(font: mono, size: 7.5pt, top-edge: 6.4pt, wrapped(fact.value, longest: 84))
    } else { text(size: 10pt, wrapped(fact.value, longest: 40)) },
  )).flatten(),
))

#let show-banner(item) = {
  let tone = rgb(tones.at(item.status))
  pad(left: 2pt, block(
    width: 100%, inset: (x: 15pt, y: 14pt), fill: tone.lighten(93%), stroke: (left: 4pt + tone),
    {
      status(item.status, size: 8.5pt, capitals: true)
      block(above: 11pt, below: 11pt, text(size: 20pt, weight: "bold", item.headline))
      item.text
    },
  ))
}

#let show-notice(item) = pad(left: 1pt, block(
  width: 100%, breakable: item.text.len() + item.detail.len() > 600, inset: (left: 9pt, y: 2pt), stroke: (left: 2pt + rgb(tones.at(item.status))),
  grid(
    columns: (if item.status == "error" { 27mm } else { 20mm }, 1fr),
    pad(top: 0.2em, status(item.status)),
    {
      wrapped(item.text, longest: 40)
      if item.detail != "" {
        block(above: 6.5pt, text(size: 9pt, fill: muted, wrapped(item.detail, longest: 40)))
      }
    },
  ),
))

#let show-block(item, next) = {
  let kind = item.type
  if kind == "heading" { heading(level: 2, item.text) }
  else if kind == "text" {
    // What introduces a table, figure or command stays with it.
    block(sticky: next in ("table", "figure", "command"), text(
      wrapped(item.text, longest: 40), ..if item.muted { (size: 9pt, fill: muted) },
    ))
  }
  else if kind == "bullets" { list(spacing: 7pt, ..item.items.map(wrapped.with(longest: 40))) }
  else if kind == "command" {
    block(width: 100%, inset: 7pt, fill: faint.lighten(60%), breakable: false, text(
      font: mono, size: 7.3pt,
      item.text.split(" ").map(word => if word.len() < 100 { box(word) } else { wrapped(word) }).join(" "),
    ))
  }
  else {
    (facts: show-facts, table: show-table, figure: show-figure, banner: show-banner,
     notice: show-notice).at(kind)(item)
  }
}

#let show-blocks(blocks) = for (at, item) in blocks.enumerate() {
  show-block(item, blocks.at(at + 1, default: (type: none)).type)
}

#let title-of(section) = [#box(width: 1.6em, text(fill: muted, section.number))#section.title]

#set document(title: doc.title + " · " + doc.kind, author: "whydrift")
#set text(font: serif, size: 10.5pt, fill: ink, lang: "en", hyphenate: false)
#set par(leading: 0.58em, spacing: 0.85em)
#set table.cell(breakable: false)
#set page(
  paper: "a4",
  margin: (x: 20mm, top: 18mm, bottom: 21mm),
  footer: context small(size: 6.5pt, fill: muted, grid(
    columns: (1fr, auto),
    column-gutter: 12pt,
    [#wrapped(doc.title) · whydrift · #doc.made],
    [#counter(page).display() of #counter(page).final().first()],
  )),
)
#show heading.where(level: 2): set text(size: 11.5pt)
#show heading.where(level: 2): set block(above: 14pt, below: 8pt)

#let (front, ..rest) = doc.sections

// The banner says it better, so this heading shows only in the contents and the bookmarks.
#{
  show heading: none
  heading(level: 1, numbering: (..) => front.number, front.title)
}
#let front-page(size, air) = block(width: width, {
  set text(size: size)
  set par(spacing: 0.85em * air)
  show heading.where(level: 2): set text(size: size + 2pt)
  show heading.where(level: 2): set block(above: 13pt * air, below: 7pt * air)
  small(fill: muted, tracking: 0.6pt)[#upper(doc.kind) #h(1fr) #doc.made]
  let large = if doc.title.len() > 40 { 17pt } else { 30pt }
  block(above: 16pt * air, below: 12pt, text(size: large, weight: "bold", wrapped(doc.title)))
  block(below: 14pt * air, text(size: 12pt, fill: muted, doc.subtitle))
  show-blocks(front.blocks)
})
// The roomiest setting that keeps it to one page.
#context {
  let settings = ((12pt, 1.6), (11pt, 1.25), (10pt, 1), (9pt, 0.8)).map(each => front-page(..each))
  let fitting = settings.find(each => measure(each).height < 256mm)
  if fitting == none { settings.last() } else { fitting }
}
#pagebreak()

#block(below: 9pt, text(size: 15pt, weight: "bold")[Contents])
#context {
  let lines = doc.sections.zip(query(heading.where(level: 1))).map(((section, found)) => link(
    found.location(),
    [#title-of(section) #box(width: 1fr, repeat(gap: 2pt, text(fill: muted)[.])) #found.location().page()],
  ))
  let halves = lines.chunks(calc.ceil(lines.len() / 2))
  set text(size: 10pt)
  grid(columns: (1fr, 1fr), column-gutter: 24pt, ..halves.map(half => stack(spacing: 6.5pt, ..half)))
}

#for section in rest {
  show heading.where(level: 1): it => block(
    width: 100%, above: 24pt, below: 10pt, inset: (bottom: 6pt), stroke: (bottom: 0.8pt + ink),
    sticky: true, text(size: 15pt, title-of(section)),
  )
  heading(level: 1, numbering: (..) => section.number, section.title)
  show-blocks(section.blocks)
}

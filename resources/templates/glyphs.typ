// Lists the given characters that no font can draw: those whose ink measures the same as the box for a missing one.
#set text(font: ("Source Sans 3", "DejaVu Sans Mono"), top-edge: "bounds", bottom-edge: "bounds")
#context {
  let absent = measure(text("\u{10FFFC}"))
  let asked = json(bytes(sys.inputs.characters))
  [#metadata(asked.filter(each => measure(text(each)) == absent)) <missing>]
}

about: The message has what format strings and markup act on, blank chunks, and indented code.
needs: [output]
steps:
  - expect: session/prompt
  - say: "Opening PERCENT 100% done, `%s %d` FORMATS, "
  - say: "`Vec<Angled>` and `list[bracketed]` and `{braced} {0}` and `$1 $dollar`, "
  - say: "less < BETWEEN > more, naïve Ελληνικά 日本語 😀 "
  - say: SPACED
  - say: " "
  - say: "APART TRAILING "
  - say: NEXT
  - say: " LEADING BROKEN"
  - say: "\n\n"
  - say: "LINES\n\nINSIDE\n\nCHUNK\n\n"
  - say: "```\nOUTER\n    INDENTED C:\\new\\table\n```\n\n"
  - say: "0"
  - say: " null false CLOSING"
  - end_turn
then:
  - completes: turn/completes
  - shows_every_word: turn/shows-text
  - shows: { text: ["100%", "%s %d", "{0}", "$1", "😀"], repeats: true }
  - hides:
      text: [SPACEDAPART, TRAILINGNEXT, NEXTLEADING, BROKENLINES, INSIDECHUNK]
      verbatim: true
      rule: turn/keeps-spacing
  - shows: { text: "    INDENTED", session: 1, verbatim: true, given: INDENTED, rule: turn/keeps-spacing }
  - shows: { text: 'C:\new\table', session: 1, verbatim: true }

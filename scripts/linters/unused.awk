# Fails on a using-declaration or constant, at namespace scope, whose name occurs nowhere else in its file. Clang looks
# for these only in a unit's main file, and no source is the main file of a merged unit.

{
  sub(/(^| )\/\/ .*/, "")
  count = split($0, words, /[^A-Za-z0-9_]+/)
  for (i = 1; i <= count; i++) uses[FILENAME, words[i]]++
}

/^using [A-Za-z0-9_:]+;/ { declared[FILENAME, words[count - 1]] = FNR }

/^constexpr [^(]* k[A-Z]/ {
  match($0, / k[A-Z][A-Za-z0-9]*( =|[{[]|$)/)
  split(substr($0, RSTART + 1), words, /[^A-Za-z0-9]/)
  if (RSTART) declared[FILENAME, words[1]] = FNR
}

END {
  for (key in declared) {
    if (uses[key] > 1) continue
    split(key, parts, SUBSEP)
    printf "%s:%d: error: %s is unused\n", parts[1], declared[key], parts[2]
    failed = 1
  }
  exit failed
}

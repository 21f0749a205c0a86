package dsh

import (
	"errors"
	"slices"
	"strings"
)

// dsh's patch file is a YAML list that may hold comments and JavaScript tags, so it is edited as
// text: one row goes in, and the same row comes out.
const (
	packageName = "dsh-earshot"
	patchRow    = "- insert: [{id: earshot, name: " + packageName + "}]"
	emptyList   = "[]"
	// ownPatch is the whole file where there was none.
	ownPatch = "# Patches for every dsh profile. Made by `earshot install dsh`.\n" + patchRow + "\n"
	bom      = "\ufeff"
)

var (
	errPatchShape = errors.New("it is not a list with one \"- \" entry after another; rewrite it as one, and try again")
	errPatchEdit  = errors.New("its entry for " + packageName + " was edited; delete that entry, and try again")
)

// entry is a line without its indent, and empty for one that holds no YAML value.
func entry(line string) string {
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || line == "---" || line == "..." {
		return ""
	}
	return line
}

// loadsPlugin reports whether a patch file names the plugin.
func loadsPlugin(patch string) bool {
	for line := range strings.Lines(strings.TrimPrefix(patch, bom)) {
		if value, _, _ := strings.Cut(entry(line), " #"); slices.Contains(strings.FieldsFunc(value, isSyntax), packageName) {
			return true
		}
	}
	return false
}

func isSyntax(r rune) bool { return strings.ContainsRune(" \t\"'[]{},", r) }

// addRow puts the row first, so that the user's own entries can still change or disable it.
func addRow(patch string) (string, error) {
	if loadsPlugin(patch) {
		return patch, nil
	}
	at := len(patch) - len(strings.TrimPrefix(patch, bom))
	for line := range strings.Lines(patch[at:]) {
		value := entry(line)
		start := at + strings.Index(line, value)
		switch {
		case value == "":
			at += len(line)
		case value == emptyList || strings.HasPrefix(value, emptyList+" "):
			return patch[:start] + patchRow + patch[start+len(emptyList):], nil
		case value == "-" || strings.HasPrefix(value, "- "):
			return patch[:start] + patchRow + lineEnd(patch) + patch[at:], nil
		default:
			return "", errPatchShape
		}
	}
	if strings.TrimPrefix(patch, bom) != "" && !strings.HasSuffix(patch, "\n") {
		patch += lineEnd(patch)
	}
	return patch + patchRow + lineEnd(patch), nil
}

func lineEnd(patch string) string {
	if strings.Contains(patch, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// removeRow undoes addRow. It leaves a list, since dsh does not start with anything else.
func removeRow(patch string) (string, error) {
	body, hasBOM := strings.CutPrefix(patch, bom)
	lines := slices.Collect(strings.Lines(body))
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(entry(line), patchRow) }); i >= 0 {
		row := lines[i]
		lines[i] = ""
		if !slices.ContainsFunc(lines, func(line string) bool { return entry(line) != "" }) {
			lines[i] = strings.Replace(row, patchRow, emptyList, 1)
		}
	}
	if body = strings.Join(lines, ""); hasBOM {
		body = bom + body
	}
	if loadsPlugin(body) {
		return "", errPatchEdit
	}
	return body, nil
}

package rdf

import (
	"strings"
	"unicode/utf8"
)

var notInIRI = func() (set [256]bool) {
	for c := range set {
		set[c] = c <= ' ' || strings.ContainsRune("<>\"{}|^`\\", rune(c))
	}
	return set
}()

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

var alphanumerics = func() (set [256]bool) {
	for c := range rune(utf8.RuneSelf) {
		set[c] = isLetter(c) || isDigit(c)
	}
	return set
}()

func isHex(c byte) bool { return isDigit(rune(c)) || 'a' <= c|0x20 && c|0x20 <= 'f' }

// isLetter is the grammar's PN_CHARS_BASE.
func isLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	return 0xC0 <= r && r <= 0x2FF && r != 0xD7 && r != 0xF7 || 0x370 <= r && r <= 0x1FFF && r != 0x37E ||
		r == 0x200C || r == 0x200D || 0x2070 <= r && r <= 0x218F || 0x2C00 <= r && r <= 0x2FEF ||
		0x3001 <= r && r <= 0xD7FF || 0xF900 <= r && r <= 0xFDCF || 0xFDF0 <= r && r <= 0xFFFD || 0x10000 <= r && r <= 0xEFFFF
}

// isNamePart is the grammar's PN_CHARS.
func isNamePart(r rune) bool {
	return isLetter(r) || isDigit(r) || r == '_' || r == '-' || r == 0xB7 || 0x300 <= r && r <= 0x36F || r == 0x203F || r == 0x2040
}

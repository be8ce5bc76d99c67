package pricefile

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/width"
)

// decode turns a file in any encoding that a spreadsheet or a shell saves into UTF-8 with plain line ends.
func decode(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return "", errors.New("this is a workbook; save its sheet as CSV")
	}
	if enc := encodingOf(data); enc != nil {
		var err error
		if data, err = enc.NewDecoder().Bytes(data); err != nil {
			return "", err
		}
	}
	// Old tools end a file with Ctrl-Z or padding. A BOM in the middle comes from joining files.
	text := strings.TrimRight(string(data), "\x00\x1a")
	if strings.Contains(text, "\x00") {
		return "", errors.New("this is not text; save it as CSV in UTF-8")
	}
	text = width.Fold.String(text) // full-width letters and digits
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), nil
}

// encodingOf returns nil for UTF-8.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return textunicode.UTF16(textunicode.LittleEndian, textunicode.IgnoreBOM)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return textunicode.UTF16(textunicode.BigEndian, textunicode.IgnoreBOM)
	}
	if utf8.Valid(data) {
		return nil
	}
	// Keys and amounts are ASCII, so a wrong guess at the code page garbles only remarks.
	return charmap.Windows1252
}

// clean takes off the spaces and quotes around a cell's value, and the ="…" that keeps a spreadsheet from converting it.
func clean(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool {
		return r == '=' || unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Quotation_Mark)
	})
}

// letters reduces a column's name to what tells it from others: "On-Demand USD per Hour" is "ondemandusdperhour".
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

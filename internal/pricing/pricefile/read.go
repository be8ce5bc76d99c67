package pricefile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// maxBytes is ten times the size of a list of every type in every region of three clouds.
const maxBytes = 64 << 20

// Read parses the price file at path.
func Read(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(data) > maxBytes {
		return File{}, fmt.Errorf("%s: larger than %d MiB; keep only the regions that you use", path, maxBytes>>20)
	}
	return Parse(path, data)
}

// Parse reads a price file as a spreadsheet, a shell or a person may have saved it. Errors start with name.
func Parse(name string, data []byte) (File, error) {
	text, err := decode(data)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	h, body, err := findHeader(text)
	if err != nil {
		return File{}, fmt.Errorf("%s, %w", name, err)
	}
	p := parser{header: h, body: body, interned: map[string]string{}}
	p.decimal = p.decimalMark()
	file := File{Name: name, Ignored: h.ignored}
	err = p.eachRecord(func(line int, cells []string) error {
		row, err := p.row(cells)
		if row.OnDemand.Known || row.Spot.Known {
			row.Line = line
			file.Rows = append(file.Rows, row)
		}
		return err
	})
	if err != nil {
		return File{}, fmt.Errorf("%s, %w", name, err)
	}
	return file, nil
}

type parser struct {
	*header
	body    string
	decimal byte
	// interned lets rows share their keys, and the file's text be freed.
	interned map[string]string
}

// eachRecord visits the lines under the header that are no comments, padded to the header's width.
func (p *parser) eachRecord(visit func(line int, cells []string) error) error {
	r := newReader(p.body, p.separator)
	r.Comment = '#'
	for {
		start := r.InputOffset()
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("after line %d: %w", p.line, err)
		}
		line, _ := r.FieldPos(0)
		line += p.line
		if p.swallowsRows(cells, p.body[start:r.InputOffset()]) {
			return fmt.Errorf("line %d: a quotation mark is never closed; close or remove it", line)
		}
		if p.repeatedBy(cells) {
			continue
		}
		for i := range cells {
			cells[i] = clean(cells[i])
		}
		for len(cells) < len(p.names) {
			cells = append(cells, "")
		}
		if err := visit(line, cells); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

// swallowsRows tells a stray quotation mark, which takes the next rows into its cell, from a remark of several lines.
func (p *parser) swallowsRows(cells []string, raw string) bool {
	for _, cell := range cells {
		if strings.Contains(strings.TrimSpace(cell), "\n") {
			strict := newReader(raw, p.separator)
			strict.Comment, strict.LazyQuotes = '#', false
			_, err := strict.Read()
			return err != nil
		}
	}
	return false
}

// decimalMark learns the file's decimal mark from the amounts that leave no doubt, or else from its separator.
func (p *parser) decimalMark() byte {
	sure, unsure := map[byte]bool{}, map[byte]bool{}
	// The pass that reads the rows meets the same errors, and reports them.
	_ = p.eachRecord(func(_ int, cells []string) error {
		for _, price := range p.prices {
			if mark, ok := decimalMark(bare(cells[price.at])); ok {
				sure[mark] = true
			} else {
				unsure[mark] = true
			}
		}
		return nil
	})
	switch {
	case sure['.'] && sure[',']:
		return 0
	case sure[','], !sure['.'] && !unsure['.'] && p.separator == ';':
		return ','
	default:
		return '.'
	}
}

func (p *parser) row(cells []string) (Row, error) {
	for i, cell := range cells {
		// Left of the table, a column without a name holds row numbers.
		if unnamed := i >= len(p.names) || p.names[i] == "" && i > p.prices[0].at; unnamed && cell != "" && !strings.HasPrefix(cell, "#") && p.hasPrice(cells) {
			return Row{}, fmt.Errorf("%q is under no column; name its column, or put quotes around an amount with a decimal comma", cell)
		}
	}
	var row Row
	for _, price := range p.prices {
		if isBlank(cells[price.at]) {
			continue
		}
		usd, err := parseAmount(cells[price.at], p.decimal)
		if err != nil {
			return Row{}, fmt.Errorf("%s: %w", price.column.name, err)
		}
		rate, part := price.column.of(&row)
		rate.Known, *part = true, usd
	}
	if row.OnDemand == PerNode(0) && row.Spot.Node >= 1 {
		return Row{}, errors.New("spot costs more than a free on-demand node; put quotes around an amount with a decimal comma")
	}
	for _, key := range p.keys {
		if cell := cells[key.at]; cell != "*" && !isBlank(cell) {
			if key.column.name != typeColumn {
				cell = strings.ToLower(cell)
			}
			*key.column.of(&row) = p.intern(cell)
		}
	}
	row.Provider = CanonicalProvider(row.Provider)
	switch {
	case row.OS == "", !p.hasPrice(cells):
	case strings.HasPrefix(row.OS, "linux"):
		row.OS = "linux"
	case strings.HasPrefix(row.OS, "windows"):
		row.OS = "windows"
	default:
		return Row{}, fmt.Errorf("os: %q is not what a node reports; use linux or windows, or leave it empty", row.OS)
	}
	return row, nil
}

func (p *parser) hasPrice(cells []string) bool {
	for _, price := range p.prices {
		if !isBlank(cells[price.at]) {
			return true
		}
	}
	return false
}

func (p *parser) intern(text string) string {
	kept, ok := p.interned[text]
	if !ok {
		kept = strings.Clone(text)
		p.interned[kept] = kept
	}
	return kept
}

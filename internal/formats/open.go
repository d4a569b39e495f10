package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"kith/internal/formats/rdf"
	"kith/internal/formats/source"
	"kith/internal/formats/table"
	"kith/internal/store"
)

// errNotInSplits is for a file that lies beside a set of splits, and holds no entities' texts.
var errNotInSplits = errors.New("not part of the splits")

var rdfSyntaxes = map[string]rdf.Syntax{".ttl": rdf.Turtle, ".nt": rdf.NTriples, ".nq": rdf.NQuads}

// foreignFormats are those that would otherwise be misread as text, or get a puzzling error.
var foreignFormats = []struct {
	start  *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^PK\x03\x04`), "a spreadsheet or a zip archive: save it as CSV, or unpack it"},
	{regexp.MustCompile(`^..?\x11.{1,3}\x1a`), "an old Excel file: save it as CSV"},
	{regexp.MustCompile(`^.7zXZ\x00`), "compressed with xz: unpack it, or pipe it in with xzcat"},
	{regexp.MustCompile(`(?s)^.{200,257}\x00ustar`), "a tar archive: unpack it, and name the folder"},
	{regexp.MustCompile(`(?i)^\x{FEFF}?\s*<(\?xml|!doctype|rdf:rdf|graphml)\s`), "XML or HTML: convert it to Turtle, N-Triples or CSV"},
	{regexp.MustCompile(`^version https://git-lfs`), "a Git LFS pointer: fetch its content with git lfs pull"},
}

func (r *reader) read(in input) error {
	if in.benchmark != nil {
		r.report.Files = append(r.report.Files, File{in.path, "a benchmark"})
		return in.benchmark(r.builder)
	}
	var readAs string
	skipped := skips{}
	err := r.open(in, skipped, func(t *table.Table) (err error) {
		readAs, err = r.readTable(t, in, skipped)
		return err
	}, func(lines *source.Lines, syntax rdf.Syntax) error {
		readAs = "RDF, " + in.split.String()
		return r.readRDF(lines, syntax, in, skipped)
	})
	switch {
	case errors.Is(err, errNotInSplits):
		r.builder.Skip("files that are not among the folder's splits ("+in.path+")", 1)
	case err != nil && in.onlyTexts && readAs == "" && r.ctx.Err() == nil:
		r.builder.Skip("unreadable files beside the folder's splits ("+err.Error()+")", 1)
	case err != nil:
		return err
	default:
		r.record(File{in.path, readAs}, skipped)
	}
	return nil
}

// open finds a file's format, by its content where that is plain, and hands it to one of two readers.
func (r *reader) open(in input, skipped skips, readTable func(*table.Table) error, readRDF func(*source.Lines, rdf.Syntax) error) error {
	options, err := r.tableOptions(in, skipped)
	if err != nil {
		return err
	}
	file, err := source.Open(r.ctx, in.path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := file.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: cannot be read to its end: %w", file.Name, err)
	}
	for _, foreign := range foreignFormats {
		if foreign.start.Match(start) {
			return fmt.Errorf("%s is %s", file.Name, foreign.advice)
		}
	}
	if table.IsParquet(start) {
		return r.openParquet(file, options, readTable)
	}
	lines, err := source.NewLines(file, file.Name, r.options.Encoding)
	if err != nil {
		return err
	}
	first := firstStatement(lines)
	_, extension := source.SplitName(in.path)
	syntax, isRDF := rdfSyntaxes[extension]
	if !isRDF {
		syntax, isRDF = rdf.Sniff(first)
	}
	newTable := table.Delimited
	switch {
	case isRDF && in.onlyTexts:
		return errNotInSplits
	case isRDF:
		return readRDF(lines, syntax)
	case table.IsJSON(first) || slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension):
		newTable = table.JSONLines
	}
	t, err := newTable(lines, options)
	if err != nil {
		return err
	}
	return readTable(t)
}

// firstStatement peeks at the first line that is neither blank nor a comment.
func firstStatement(lines *source.Lines) []byte {
	for i, size := 0, 0; i < 200 && size < source.MaxLine; i++ {
		line, _ := lines.Peek(i)
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return line
		}
		size += len(line)
	}
	return nil
}

// openParquet gives the reader the random access that it needs: a pipe or a compressed file is copied first.
func (r *reader) openParquet(file *source.File, options table.Options, read func(*table.Table) error) error {
	plain := file.Plain
	if plain == nil {
		scratch, err := store.Scratch("")
		if err != nil {
			return err
		}
		defer scratch.Close()
		plain = scratch.File
		if _, err := io.Copy(plain, file); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	info, err := plain.Stat()
	if err != nil {
		return err
	}
	t, err := table.Parquet(source.CancellableAt(r.ctx, plain), info.Size(), file.Name, options)
	if err != nil {
		return err
	}
	return read(t)
}

func (r *reader) tableOptions(in input, skipped skips) (table.Options, error) {
	options := table.Options{Width: 3, Skip: skipped.add, IsHeader: r.options.isHeader}
	if in.texts != head {
		options.Width, options.Ragged, options.IsHeader = 2, true, r.options.isEntityHeader
	}
	if separator := r.options.separator(); separator != "" {
		options.Separator = separator[0]
	}
	switch {
	case r.options.Header == "no":
		options.IsHeader = nil
	case r.options.Header == "yes" && in.texts == head:
		options.IsHeader = func(cells []string) bool { return len(cells) > 1 && cells[1] != "" }
	}
	if in.headerPath == "" {
		return options, nil
	}
	err := r.open(input{path: in.headerPath}, skips{}, func(t *table.Table) error {
		if options.Header = t.Header; t.Header == nil || len(t.Sample) > 0 {
			return fmt.Errorf("%s is named as the header of %s, so it must hold one line of known column names", in.headerPath, in.path)
		}
		return nil
	}, func(*source.Lines, rdf.Syntax) error { return fmt.Errorf("%s is RDF, not a header", in.headerPath) })
	return options, err
}

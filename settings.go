package kith

import (
	"errors"
	"hash/crc32"
	"iter"

	"kith/internal/folder"
	"kith/internal/graph"
	"kith/internal/model/embedding"
	kithmodel "kith/internal/model/kith"
	"kith/internal/model/t5"
	"kith/internal/shuffle"
	"kith/internal/store"
	"kith/internal/text"
	"kith/internal/train"
)

// settings define the model in a folder.
type settings struct {
	Recipe Recipe       `json:"recipe"` // as it was asked for
	Size   string       `json:"size"`
	Budget train.Budget `json:"budget"`
	// Inherited says that training starts from the weights of another model.
	Inherited bool `json:"inherited,omitempty"`
	// The checksums of the files that belong with the weights.
	Graph      uint64 `json:"graph"`
	Vocabulary uint32 `json:"vocabulary"`
	Index      uint64 `json:"index"`

	// One of these is set.
	T5        *t5.Settings        `json:"t5,omitempty"`
	Kith      *kithmodel.Settings `json:"kith,omitempty"`
	Embedding *embedding.Settings `json:"embedding,omitempty"`
}

const (
	indexKind    = "index"
	indexVersion = 1
)

// prepare completes the settings, and writes them to a folder with the vocabulary and the index.
// A nil tokenizer is trained on the graph. Cache, unless empty, is a folder that keeps that work for later runs.
func (s *settings) prepare(f folder.Folder, g *graph.Graph, tokenizer *text.Tokenizer, cache string) error {
	if s.Embedding != nil {
		return f.Write(folder.Settings, s)
	}
	options, layout := text.TrainOptions{Size: 8192 - 100}, ""
	if s.Kith != nil {
		options, layout = text.TrainOptions{Size: s.Kith.Pieces, FoldCase: true}, s.Kith.IndexKey()
	}
	write := func(path string) error { return folder.WriteFile(path, tokenizer.Bytes()) }
	var err error
	if tokenizer != nil {
		err = write(f.Path(folder.Vocabulary))
	} else {
		err = folder.Cached(cache, f.Path(folder.Vocabulary), []any{g.Checksum(), options, indexVersion}, func(path string) error {
			tokenizer = text.Train(sampleTexts(g), options)
			return write(path)
		})
	}
	if err != nil {
		return err
	}
	if tokenizer, err = text.Load(f.Path(folder.Vocabulary)); err != nil {
		return err
	}
	s.Vocabulary = crc32.ChecksumIEEE(tokenizer.Bytes())
	if s.T5 != nil && s.T5.Shape.Vocabulary == 0 {
		s.T5.Shape.Vocabulary = t5.Vocabulary(tokenizer)
	} else if s.Kith != nil {
		s.Kith.Pieces = tokenizer.Size()
	}

	err = folder.Cached(cache, f.Path(folder.Index), []any{g.Checksum(), s.Vocabulary, layout, indexVersion}, func(path string) error {
		w, err := store.Create(path, indexKind, indexVersion)
		if err != nil {
			return err
		}
		defer w.Close()
		if s.T5 != nil {
			t5.WriteIndex(w, g, tokenizer)
		} else {
			kithmodel.WriteIndex(w, g, tokenizer, *s.Kith)
		}
		return w.Commit()
	})
	if err != nil {
		return err
	}
	index, err := store.Open(f.Path(folder.Index), indexKind, indexVersion)
	if err != nil {
		return err
	}
	s.Index = index.Checksum()
	return errors.Join(index.Close(), f.Write(folder.Settings, s))
}

// sampleTexts yields the text that a vocabulary is trained on.
func sampleTexts(g *graph.Graph) iter.Seq[string] {
	return func(yield func(string) bool) {
		more := true
		add := func(s string) { more = more && yield(s[:min(len(s), 256)]) }
		for i := range min(g.Entities(), 150_000) {
			e := int32(shuffle.Epochs(0, int64(g.Entities()), int64(i)))
			add(g.EntityName(e))
			add(g.Description(e))
		}
		for range 1 + 2000/g.Relations() { // Every prompt is full of these.
			for r := range int32(g.Relations()) {
				add("query: Reverse of " + g.RelationName(r) + " | context:")
			}
		}
	}
}

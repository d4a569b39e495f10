package formats

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// role is what a column holds.
type role int

const (
	head role = iota
	relation
	tail
	id
	name
	description
	kind
	roles
)

func (r role) String() string {
	return [...]string{"head", "relation", "tail", "id", "name", "description", "type"}[r]
}

func (o Options) column(r role) string {
	return [...]string{o.HeadColumn, o.RelationColumn, o.TailColumn, o.IDColumn, o.NameColumn, o.DescriptionColumn, o.TypeColumn}[r]
}

// usualNames holds the keys that stand for each role, the likeliest first.
// Those with a colon are neo4j-admin's, and those with a tilde Gremlin's.
var usualNames = [roles][]string{
	head: ends(":start_id ~from head subject source from start src subj entity1 node1 xid h s"),
	relation: strings.Fields(":type ~label predicate relation relationship rel pred relationtype relationshiptype reltype edgetype " +
		"relationid predicateid relationname relationlabel edgelabel property metaedge type label edge interaction r p"),
	tail:        ends(":end_id ~to tail object target to end dst destination obj entity2 node2 yid t o"),
	id:          strings.Fields(":id ~id id entityid nodeid entity node identifier uri iri qid key relationid relation"),
	name:        strings.Fields("name entityname nodename displayname fullname preflabel title label text"),
	description: strings.Fields("description desc definition abstract summary comment text"),
	kind:        strings.Fields(":label ~label category categories type types entitytype nodetype labels class kind label"),
}

// ends adds the forms "head_id", "head entity" and the like. A head's id goes before its name.
func ends(words string) (keys []string) {
	for word := range strings.FieldsSeq(words) {
		keys = append(keys, word+"id", word, word+"entity", word+"node", word+"name", word+"label")
	}
	return keys
}

// column is a parsed cell of a header.
type column struct {
	text  string // as written
	title string // less the type
	key   string // for comparing
	space string // neo4j-admin's id space
}

var (
	neo4jColumn = regexp.MustCompile(`(?i)^(.*?)(:(?:id|start_id|end_id|type|label|ignore))\s*(?:\(([^)]*)\))?\s*(?:\{.*\})?$`)
	typeSuffix  = regexp.MustCompile(`(?i):(string|char|byte|short|int|long|float|double|bool|boolean|point|duration|(local)?(date|time|datetime))(\(\w+\))?(\[\])?(\{.*\})?$`)
)

func parseHeader(cells []string) []column {
	var columns []column
	for _, text := range cells {
		if match := neo4jColumn.FindStringSubmatch(text); match != nil {
			columns = append(columns, column{text, match[1], strings.ToLower(match[2]), match[3]})
			continue
		}
		title := typeSuffix.ReplaceAllString(text, "")
		columns = append(columns, column{text: text, title: title, key: keyOf(title)})
	}
	return columns
}

func keyOf(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '~' {
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// isMarked reports whether a column is one of a property graph format's own.
func (c column) isMarked() bool { return strings.IndexAny(c.key, ":~") == 0 }

// layout gives each role's column, or -1.
type layout [roles]int

// match finds the columns of the roles from first to last by their names: the options', or else the usual.
func (o Options) match(columns []column, first, last role) layout {
	l := layout{-1, -1, -1, -1, -1, -1, -1}
	for r := first; r <= last; r++ {
		if chosen := o.column(r); chosen != "" {
			l[r] = slices.IndexFunc(columns, func(c column) bool { return c.text == chosen })
			if key := keyOf(chosen); l[r] < 0 && key != "" {
				l[r] = slices.IndexFunc(columns, func(c column) bool { return keyOf(c.title) == key })
			}
		}
	}
	for r := first; r <= last; r++ {
		for _, key := range usualNames[r] {
			if l[r] >= 0 || r <= tail && o.column(r) != "" && o.number(r) < 0 {
				break
			}
			if i := slices.IndexFunc(columns, func(c column) bool { return c.key == key }); !slices.Contains(l[:], i) {
				l[r] = i
			}
		}
	}
	return l
}

// number returns the column that the options give by number, from 0, or else a negative.
func (o Options) number(r role) int {
	n, _ := strconv.Atoi(o.column(r))
	return n - 1
}

// isHeader reports whether a row names the columns of facts or of entities.
func (o Options) isHeader(cells []string) bool {
	columns := parseHeader(cells)
	l := o.match(columns, head, tail)
	found, words := 0, 0
	for r, i := range l[:tail+1] {
		if i < 0 {
			continue
		}
		if o.column(role(r)) != "" && o.number(role(r)) < 0 || slices.Contains([]string{"relation", "predicate", "relationship"}, columns[i].key) && len(cells) == 3 && i == 1 {
			return true
		}
		if found++; len(columns[i].key) > 2 { // a letter or two may well be an id
			words++
		}
	}
	return found == 3 || words >= 2 || o.isEntityHeader(cells)
}

// isEntityHeader reports whether a row names a column of ids, and one of their texts.
func (o Options) isEntityHeader(cells []string) bool {
	columns := parseHeader(cells)
	l := o.match(columns, id, kind)
	for r := id; r < roles; r++ {
		if l[r] >= 0 && o.column(r) != "" && keyOf(columns[l[r]].title) == keyOf(o.column(r)) && o.number(r) < 0 {
			return true
		}
	}
	hasType := l[kind] >= 0 && (len(cells) != 3 || l[kind] != 1) // "entity, type, word" is likelier a fact
	return l[id] >= 0 && (columns[l[id]].isMarked() || l[name] >= 0 || l[description] >= 0 || hasType)
}

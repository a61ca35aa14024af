package main

import (
	"cmp"
	"fmt"
	"net"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A fact is a message, or a part of one, in a form that does not depend on which broker made it.
type fact struct {
	name  string // A field's name, or "[key]" for an element of a list.
	value string // For a leaf.
	parts []fact
}

var unremarkable = regexp.MustCompile(`^(0|false|null|""|\{\w+:-1 \w+:-1\})$`)

// String leaves out the fields that are not set.
func (f fact) String() string {
	if f.parts == nil {
		return f.value
	}
	var shown []string
	for _, part := range f.parts {
		if strings.HasPrefix(part.name, "[") {
			shown = append(shown, part.String())
		} else if text := part.String(); !unremarkable.MatchString(text) {
			shown = append(shown, part.name+":"+text)
		}
	}
	return "{" + strings.Join(shown, " ") + "}"
}

func (f fact) part(name string) (fact, bool) {
	if at := slices.IndexFunc(f.parts, func(part fact) bool { return part.name == name }); at >= 0 {
		return f.parts[at], true
	}
	return fact{name: name, value: "absent"}, false
}

var (
	// The first of these that an element has, and that is set, tells it from the others in its list.
	keyFields = []string{
		"Topic", "TopicID", "Partition", "Group", "MemberID", "InstanceID", "Principal", "ResourceName", "Name", "Key",
		"Feature", "TransactionalID", "ProducerID", "ApiKey", "User", "Mechanism",
	}
	// The lists whose order Kafka promises. The rest are matched by key.
	orderedLists = regexp.MustCompile(
		`(ConfigSynonyms|RecordBatches.*|Replicas|^DescribeTopicPartitions\.Topics\.Partitions)$`)
	// The lists of all that a broker has, from which other stories' things are dropped.
	globalLists = regexp.MustCompile(
		`^(Metadata|DescribeTopicPartitions|ElectLeaders|DescribeLogDirs\.Dirs)\.Topics$|` +
			`^List\w+\.(Groups|Trans|Config)\w*$`)
	otherStories = regexp.MustCompile(`^((dlq\.)?\d+\.[a-z0-9-]+\.\d+\.|barrier$|__)`)
	// What a broker draws at random for a member's id, in a classic group and in a consumer group.
	drawn = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^[\w-]{22}$`)
	// Numbers that only describe the machine, or how much the broker has written for itself.
	measures = regexp.MustCompile(
		`(TotalBytes|UsableBytes|FinalizedFeaturesEpoch)$|^DescribeQuorum.*(HighWatermark|LogEndOffset)$`)
)

// A factReader reads the messages of one play. It numbers each kind of id in order of appearance, so that two
// transcripts agree only if the same ids recur in the same places.
type factReader struct {
	match
	host, port string
	aliases    map[string]map[any]string
}

func newFactReader(m match, b *broker) *factReader {
	host, port, _ := net.SplitHostPort(b.address)
	return &factReader{match: m, host: host, port: port, aliases: map[string]map[any]string{}}
}

func (r *factReader) alias(kind string, id any) string {
	if r.aliases[kind] == nil {
		r.aliases[kind] = map[any]string{}
	}
	known := r.aliases[kind]
	if known[id] == "" {
		known[id] = fmt.Sprintf("%s#%d", kind, len(known)+1)
	}
	return known[id]
}

func (r *factReader) note(name string, value any) fact {
	return r.read(name, name, reflect.ValueOf(value))
}

// request is only for showing what led to a difference.
func (r *factReader) request(request kmsg.Request) fact { return r.note("request", request) }

func (r *factReader) reply(reply kmsg.Response, failure error) fact {
	api := kmsg.NameForKey(reply.Key())
	if failure != nil {
		return fact{name: api, value: failure.Error()}
	}
	if fetched, is := reply.(*kmsg.FetchResponse); is {
		fetched.Topics = gather(fetched.Topics)
	}
	if fetched, is := reply.(*kmsg.ShareFetchResponse); is {
		keepAcquired(fetched)
	}
	return r.note(api, reply)
}

// read takes the names of the fields that lead to the value as its path.
func (r *factReader) read(name, path string, value reflect.Value) fact {
	if name == "RecordBatches" || name == "Records" && path == "request.Topics.Partitions.Records" {
		value = reflect.ValueOf(readBatches(value.Bytes()))
	}
	switch kind := value.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Slice && !globalLists.MatchString(path)) && value.IsNil():
		return fact{name: name, value: "null"}
	case kind == reflect.Pointer:
		return r.read(name, path, value.Elem())
	case kind == reflect.Struct:
		return fact{name: name, parts: r.readFields(path, value)}
	case kind == reflect.Slice && value.Type().Elem().Kind() != reflect.Uint8:
		return fact{name: name, parts: r.readElements(path, value)}
	}
	return fact{name: name, value: r.readLeaf(name, path, value)}
}

func (r *factReader) readFields(path string, value reflect.Value) []fact {
	parts := []fact{}
	for field, member := range value.Fields() {
		if tags, is := member.Interface().(kmsg.Tags); field.Name == "ErrorMessage" || is && tags.Len() == 0 {
			continue
		}
		parts = append(parts, r.read(field.Name, path+"."+field.Name, member))
	}
	return parts
}

func (r *factReader) keyOf(path string, element reflect.Value) string {
	if element.Kind() != reflect.Struct {
		return r.read("", path, element).value
	}
	for _, name := range keyFields {
		if field := element.FieldByName(name); field.IsValid() && (field.CanInt() || !field.IsZero()) {
			return r.read(name, path+"."+name, field).value
		}
	}
	return ""
}

func (r *factReader) readElements(path string, list reflect.Value) []fact {
	type keyed struct {
		key   string
		value reflect.Value
	}
	var elements []keyed
	ordered := orderedLists.MatchString(path) || strings.HasPrefix(path, "request")
	for index, element := range list.Seq2() {
		key := fmt.Sprintf("%04d", index.Int())
		if !ordered {
			key = r.keyOf(path, element)
		}
		if !globalLists.MatchString(path) || !otherStories.MatchString(key) {
			elements = append(elements, keyed{key, element})
		}
	}
	slices.SortStableFunc(elements, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	seen := map[string]int{}
	return each(elements, func(element keyed) fact {
		repeats := strings.Repeat("'", seen[element.key])
		seen[element.key]++
		return r.read("["+element.key+repeats+"]", path, element.value)
	})
}

func (r *factReader) readLeaf(name, path string, value reflect.Value) string {
	switch {
	case value.Kind() == reflect.String:
		return r.readText(name, value.String())
	case value.CanInt():
		return r.readNumber(name, path, value.Int())
	case value.Kind() == reflect.Slice:
		return strings.ReplaceAll(fmt.Sprintf("%q", value.Bytes()), r.name, "")
	case value.Kind() == reflect.Array && value.IsZero():
		return "0"
	case value.Kind() == reflect.Array:
		return r.alias("id", value.Interface())
	}
	return fmt.Sprint(value.Interface())
}

func (r *factReader) readText(name, text string) string {
	switch {
	case text == "":
		return `""`
	case name == "ClusterID" || name == "Dir":
		return r.alias(name, text)
	case name == "Host" && text == r.host:
		return "its own"
	case name == "Documentation":
		return "some"
	case (name == "MemberID" || name == "LeaderID") && drawn.MatchString(text):
		return r.alias(drawn.ReplaceAllString(text, "member"), text)
	}
	return strings.ReplaceAll(text, r.name, "")
}

func (r *factReader) readNumber(name, path string, number int64) string {
	text := strconv.FormatInt(number, 10)
	switch {
	case name == "ProducerID" && number > 0 && number < inventedProducer:
		return r.alias("producer", number)
	case name == "SessionID" && number != 0:
		return r.alias("session", number)
	case name == "Port" && text == r.port:
		return "its own"
	case strings.Contains(name, "Time") && number >= r.began.UnixMilli() && number <= time.Now().UnixMilli():
		return "just now"
	case number >= 0 && measures.MatchString(path):
		return "some"
	}
	return text
}

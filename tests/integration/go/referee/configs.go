package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	describedResource = kmsg.DescribeConfigsRequestResource
	replacedResource  = kmsg.AlterConfigsRequestResource
	amendedResource   = kmsg.IncrementalAlterConfigsRequestResource
)

type setting struct {
	key   string
	value *string
}

// A knob is a key, with values that Kafka takes and values that it refuses, each separated by bars.
type knob struct{ key, good, bad string }

var topicSettings = []knob{
	{"cleanup.policy", "delete|compact|compact,delete|delete, compact|", "shred|compact,shred|COMPACT"},
	{"compression.type", "producer|uncompressed|gzip|snappy|lz4|zstd", "none|GZIP|"},
	{"compression.gzip.level", "-1|1|9", "0|10"},
	{"compression.lz4.level", "1|17", "0|18"},
	{"compression.zstd.level", "-5|3|22", "23"},
	{"retention.ms", "-1|86400000|9223372036854775807| 3600000 ", "-2|soon|1.5|9223372036854775808|"},
	{"retention.bytes", "-1|-5|1000000000", "much"},
	{"segment.bytes", "1048576|2147483647", "1048575|2147483648"},
	{"segment.ms", "3600000", "0"},
	{"segment.jitter.ms", "0|1000", "-1"},
	{"segment.index.bytes", "4096", "3"},
	{"max.message.bytes", "0|2000000", "-1"},
	{"message.timestamp.type", "CreateTime|LogAppendTime", "createtime"},
	{"message.timestamp.before.max.ms", "0|1000", "-1"},
	{"message.timestamp.after.max.ms", "0|1000", "-1"},
	{"delete.retention.ms", "0|1000", "-1"},
	{"min.compaction.lag.ms", "0|7200000", "-1"},
	{"max.compaction.lag.ms", "3600000|36000000", "0"},
	{"min.cleanable.dirty.ratio", "0|0.25|1|.5", "1.5|-0.1|half"},
	{"min.insync.replicas", "1|2", "0"},
	{"unclean.leader.election.enable", "true|false|TRUE", "yes|1"},
	{"flush.messages", "1|1000", "0"},
	{"flush.ms", "0|1000", "-1"},
	{"index.interval.bytes", "0|8192", "-1"},
	{"file.delete.delay.ms", "0|1000", "-1"},
	{"preallocate", "false", "no"},
	{"leader.replication.throttled.replicas", "*|0:1|0:1,1:1|", "0|a:b"},
	{"local.retention.ms", "-2|1000", "-3"},
	{"remote.storage.enable", "false", "true"},
}

var groupSettings = []knob{
	{"consumer.session.timeout.ms", "45000|60000", "44999|60001|soon"},
	{"consumer.heartbeat.interval.ms", "5000|15000", "4999|15001"},
	{"consumer.assignment.interval.ms", "0|1000", "-5|99999999"},
}

var brokerSettings = []knob{
	{"log.retention.ms", "86400000|-1", "soon"},
	{"log.retention.bytes", "-1|1000000000", "much"},
	{"log.segment.bytes", "10485760", "1"},
	{"message.max.bytes", "2000000", "-1"},
	{"compression.type", "producer|lz4", "none"},
	{"log.message.timestamp.type", "CreateTime|LogAppendTime", "never"},
	{"log.cleaner.backoff.ms", "20000", "-1"},
}

// settings are mostly good, and mostly have distinct keys.
func (p *play) settings(knobs []knob) []setting {
	return some(p, 3, func() setting {
		k := pick(p, knobs...)
		good, bad := pick(p, strings.Split(k.good, "|")...), pick(p, strings.Split(k.bad, "|")...)
		return mostly(p, setting{k.key, &good}, setting{k.key, &bad}, setting{k.key, &bad}, setting{k.key, nil},
			setting{"no.such.key", &good})
	})
}

// A configurable is some resources of one type, whose configs are changed and described.
type configurable struct {
	*play
	kind      kmsg.ConfigResourceType
	good, bad []string
	knobs     []knob
}

func tellTopicConfigs(p *play) {
	a, b := p.createTopic("a", 1), p.createTopic("b", 1, setting{"retention.ms", new("7200000")})
	c := configurable{p, kmsg.ConfigResourceTypeTopic, []string{a.name, b.name},
		[]string{p.missingTopic().name, "", "a b"}, topicSettings}
	p.callAt(4, &kmsg.DescribeConfigsRequest{
		Resources:       []describedResource{{ResourceType: c.kind, ResourceName: b.name}},
		IncludeSynonyms: true, IncludeDocumentation: true,
	})
	c.tell(30)
}

func tellGroupConfigs(p *play) {
	configurable{p, kmsg.ConfigResourceTypeGroupConfig, []string{p.name + "a", p.name + "b"}, []string{""},
		groupSettings}.tell(20)
}

func tellBrokerConfigs(p *play) {
	heir := p.createTopic("heir", 1, setting{"retention.bytes", new("5000000000")})
	node := strconv.Itoa(thisNode)
	c := configurable{p, kmsg.ConfigResourceTypeBroker, []string{"", node}, []string{"7", "one"}, brokerSettings}
	for range 5 {
		c.tell(4)
		configurable{p, kmsg.ConfigResourceTypeTopic, []string{heir.name}, []string{""}, topicSettings}.describe()
	}
	c.amendOne(node, "log.retention.hours", "100") // Which needs a restart.
	p.call(&kmsg.AlterConfigsRequest{Resources: each(c.good, func(name string) replacedResource {
		return replacedResource{ResourceType: c.kind, ResourceName: name}
	})})
}

func (c configurable) tell(steps int) {
	for range steps {
		pick(c.play, c.replace, c.amend, c.amend)()
		pick(c.play, c.describe, c.describe, c.describe, c.list)()
	}
}

func (c configurable) anyName() string { return mostly(c.play, pick(c.play, c.good...), c.bad...) }

// A change is what one request asks of one resource.
type change struct {
	kind     kmsg.ConfigResourceType
	name     string
	settings []setting
}

// anyChange has a fault in its resource or in its settings, and never in both.
func (c configurable) anyChange() change {
	harmless := []setting{{c.knobs[0].key, &strings.Split(c.knobs[0].good, "|")[0]}}
	name := pick(c.play, c.good...)
	return mostly(c.play, change{c.kind, name, c.settings(c.knobs)},
		change{c.kind, pick(c.play, c.bad...), harmless},
		change{pick[kmsg.ConfigResourceType](c.play, 0, 3), name, harmless})
}

func (c configurable) replace() {
	type config = kmsg.AlterConfigsRequestResourceConfig
	// Kafka never answers a request that names a resource twice.
	changes := slices.CompactFunc(some(c.play, 2, c.anyChange), func(a, b change) bool { return a.name == b.name })
	resources := each(changes, func(to change) replacedResource {
		configs := each(to.settings, func(s setting) config { return config{Name: s.key, Value: s.value} })
		return replacedResource{ResourceType: to.kind, ResourceName: to.name, Configs: mostly(c.play, configs, nil)}
	})
	c.call(&kmsg.AlterConfigsRequest{Resources: resources, ValidateOnly: c.oneIn(6)})
}

type amendment = kmsg.IncrementalAlterConfigsRequestResourceConfig

func (c configurable) amend() {
	resources := each(some(c.play, mostly(c.play, 1, 3), c.anyChange), func(to change) amendedResource {
		configs := each(to.settings, func(s setting) amendment {
			if to.kind != c.kind || !slices.Contains(c.good, to.name) {
				return amendment{Name: s.key, Value: s.value}
			}
			return amendment{Name: s.key, Op: c.anyOperation(s), Value: s.value}
		})
		return amendedResource{ResourceType: to.kind, ResourceName: to.name, Configs: configs}
	})
	c.call(&kmsg.IncrementalAlterConfigsRequest{Resources: resources, ValidateOnly: c.oneIn(6)})
}

func (p *play) anyOperation(s setting) kmsg.IncrementalAlterConfigOp {
	const set, remove, add, subtract = kmsg.IncrementalAlterConfigOpSet, kmsg.IncrementalAlterConfigOpDelete,
		kmsg.IncrementalAlterConfigOpAppend, kmsg.IncrementalAlterConfigOpSubtract
	switch {
	case s.value != nil && (*s.value == "" || strings.Contains(*s.value, " ")):
		return set // To a list, Kafka would add an empty item, or one with the space in it.
	case strings.HasSuffix(s.key, ".policy") || strings.HasSuffix(s.key, ".throttled.replicas"):
		return pick(p, set, remove, add, subtract)
	}
	return mostly(p, pick(p, set, set, set, remove), add, subtract)
}

func (c configurable) amendOne(name, key, value string) {
	c.call(&kmsg.IncrementalAlterConfigsRequest{Resources: []amendedResource{
		{ResourceType: c.kind, ResourceName: name, Configs: []amendment{{Name: key, Value: &value}}},
	}})
}

func (c configurable) describe() {
	keys := append(each(c.knobs, func(k knob) string { return k.key }), "no.such.key")
	c.call(&kmsg.DescribeConfigsRequest{
		Resources: some(c.play, 2, func() describedResource {
			return describedResource{ResourceType: c.kind, ResourceName: c.anyName(), ConfigNames: keys}
		}),
		IncludeSynonyms:      c.oneIn(2),
		IncludeDocumentation: c.oneIn(2),
	})
}

func (c configurable) list() {
	types := mostly(c.play, subset[int8](c.play, 2, 4, 16, 32), []int8{2, 3}, []int8{8}, []int8{2, 2})
	c.call(&kmsg.ListConfigResourcesRequest{ResourceTypes: types})
}

package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	newTopic       = kmsg.CreateTopicsRequestTopic
	newTopicConfig = kmsg.CreateTopicsRequestTopicConfig
	placement      = kmsg.CreateTopicsRequestTopicReplicaAssignment
)

const thisNode, noSuchNode = 1, 7

type topic struct {
	name       string
	id         [16]byte
	partitions int32
}

func (p *play) missingTopic() topic { return topic{p.name + "missing", [16]byte{1, 2, 3}, 1} }

func (p *play) createTopic(name string, partitions int32, configs ...setting) topic {
	reply := p.callAt(7, &kmsg.CreateTopicsRequest{TimeoutMillis: timeout, Topics: []newTopic{{
		Topic: p.name + name, NumPartitions: partitions, ReplicationFactor: 1, Configs: each(configs, forCreation),
	}}}).(*kmsg.CreateTopicsResponse)
	made := topic{name: p.name + name, partitions: partitions}
	for _, t := range reply.Topics {
		made.id = t.TopicID
	}
	return made
}

func (p *play) deleteTopic(t topic) {
	p.call(&kmsg.DeleteTopicsRequest{
		TimeoutMillis: timeout, TopicNames: []string{t.name}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &t.name}},
	})
}

func forCreation(s setting) newTopicConfig { return newTopicConfig{Name: s.key, Value: s.value} }

// A selection is the part of a request that names one topic.
type selection struct {
	topic
	indexes []int32
}

// choose names a few partitions of the topics, each once, and now and then some that do not exist.
func (p *play) choose(topics ...topic) []selection {
	var chosen []selection
	for _, t := range mostly(p, topics, append(slices.Clone(topics), p.missingTopic())) {
		all := []int32{}
		for _, index := range p.random.Perm(int(t.partitions)) {
			all = append(all, int32(index))
		}
		indexes := append(subset(p, all...), mostly(p, nil, []int32{-1}, []int32{99})...)
		if len(indexes) > 0 {
			chosen = append(chosen, selection{t, indexes})
		}
	}
	if chosen == nil {
		return []selection{{topics[0], []int32{0}}}
	}
	return chosen
}

// A catalog is a few names that are created, grown, described and deleted in any order.
type catalog struct {
	*play
	ids [][16]byte // Of every topic that there has been.
}

func tellTopics(p *play) {
	c := &catalog{p, [][16]byte{p.missingTopic().id}}
	p.wander(40, c.create, c.create, c.create, c.delete, c.grow, c.grow, c.metadata, c.metadata, c.page, c.page)
}

func (c *catalog) anyName() string {
	valid := c.name + pick(c.play, "a", "b", "c.d", "c_d")
	return mostly(c.play, valid, "", ".", "..", c.name+"a b", c.name+"é", c.name+strings.Repeat("x", 249))
}

func (c *catalog) anyTopic() newTopic {
	t := newTopic{
		Topic:             c.anyName(),
		NumPartitions:     mostly(c.play, pick[int32](c.play, 1, 3, -1), 0, -2),
		ReplicationFactor: mostly(c.play, pick[int16](c.play, 1, -1), 0, -2),
	}
	if c.oneIn(3) {
		t.Configs = each(c.settings(topicSettings), forCreation)
	}
	if c.oneIn(4) {
		t.NumPartitions, t.ReplicationFactor = mostly[int32](c.play, -1, 2), mostly[int16](c.play, -1, 1)
		for _, index := range mostly(c.play, []int32{0, 1}, []int32{1, 0}, []int32{1, 2}, []int32{0, 0}) {
			t.ReplicaAssignment = append(t.ReplicaAssignment, placement{Partition: index, Replicas: c.replicas()})
		}
	}
	return t
}

func (p *play) replicas() []int32 {
	return mostly(p, []int32{thisNode}, []int32{}, []int32{noSuchNode}, []int32{thisNode, thisNode}, []int32{-1})
}

func (c *catalog) create() {
	topics := some(c.play, 2, c.anyTopic)
	if len(topics) == 2 && topics[0].Topic != topics[1].Topic && strings.Contains(topics[0].Topic, c.name+"c") {
		topics = topics[:1] // Kafka would miss that c.d and c_d collide, if one request made both.
	}
	request := &kmsg.CreateTopicsRequest{Topics: topics, TimeoutMillis: timeout, ValidateOnly: c.oneIn(5)}
	c.call(request)
	c.learnIDs()
}

func (c *catalog) learnIDs() {
	for _, name := range []string{"a", "b", "c.d", "c_d"} {
		request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(c.name + name)}}}
		for _, t := range c.callFrom(10, request).(*kmsg.MetadataResponse).Topics {
			if t.ErrorCode == 0 && !slices.Contains(c.ids, t.TopicID) {
				c.ids = append(c.ids, t.TopicID)
			}
		}
	}
}

func (c *catalog) delete() {
	type doomed = kmsg.DeleteTopicsRequestTopic
	c.call(&kmsg.DeleteTopicsRequest{
		TimeoutMillis: timeout,
		TopicNames:    some(c.play, 2, c.anyName),
		Topics: some(c.play, 2, func() doomed {
			name, id := c.anyName(), pick(c.play, c.ids...)
			return mostly(c.play, pick(c.play, doomed{Topic: &name}, doomed{TopicID: id}), doomed{},
				doomed{Topic: &name, TopicID: id})
		}),
	})
}

func (c *catalog) grow() {
	type added = kmsg.CreatePartitionsRequestTopicAssignment
	topics := some(c.play, 2, func() kmsg.CreatePartitionsRequestTopic {
		t := kmsg.CreatePartitionsRequestTopic{Topic: c.anyName(), Count: c.random.Int32N(7) - 1}
		if c.oneIn(3) {
			t.Assignment = some(c.play, 2, func() added { return added{Replicas: c.replicas()} })
		}
		return t
	})
	c.call(&kmsg.CreatePartitionsRequest{Topics: topics, TimeoutMillis: timeout, ValidateOnly: c.oneIn(5)})
}

func (c *catalog) metadata() {
	type wanted = kmsg.MetadataRequestTopic
	version := c.version(kmsg.Metadata, 0, 99)
	topics := some(c.play, 3, func() wanted { return wanted{Topic: new(c.anyName())} })
	if version >= 10 && c.oneIn(2) {
		topics = append(subset(c.play, topics...), wanted{TopicID: pick(c.play, c.ids...)})
	}
	if version < 4 { // These would create what is missing, as tellAutoCreate does.
		topics = pick(c.play, nil, []wanted{}, []wanted{{Topic: new("a b")}})
	}
	c.callAt(version, &kmsg.MetadataRequest{
		Topics:                             mostly(c.play, topics, nil, []wanted{}),
		IncludeClusterAuthorizedOperations: c.oneIn(2),
		IncludeTopicAuthorizedOperations:   c.oneIn(2),
	})
}

func (c *catalog) page() {
	type wanted = kmsg.DescribeTopicPartitionsRequestTopic
	request := &kmsg.DescribeTopicPartitionsRequest{
		Topics: some(c.play, 4, func() wanted {
			return wanted{Topic: cmp.Or(c.anyName(), ".")} // An empty name fails Kafka's whole reply.
		}),
		ResponsePartitionLimit: mostly(c.play, pick[int32](c.play, 1, 2, 3, 2000), 0, -1),
	}
	if c.oneIn(2) {
		request.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{
			Topic:     mostly(c.play, pick(c.play, request.Topics...).Topic, c.missingTopic().name),
			Partition: mostly(c.play, c.random.Int32N(3), -1, 99),
		}
	}
	c.call(request)
}

func tellAutoCreate(p *play) {
	request := func() kmsg.Request {
		topics := []kmsg.MetadataRequestTopic{{Topic: new(p.name + "new")}, {Topic: new("a b")}}
		return &kmsg.MetadataRequest{Topics: topics, AllowAutoTopicCreation: true}
	}
	p.call(request())
	eventually(func() bool {
		topics := p.main.must(request()).(*kmsg.MetadataResponse).Topics
		return slices.ContainsFunc(topics, func(t kmsg.MetadataResponseTopic) bool { return t.ErrorCode == 0 })
	})
	p.wander(40, func() { p.call(request()) })
}

func tellReplication(p *play) {
	topics := []newTopic{{Topic: p.name + "a", NumPartitions: 1, ReplicationFactor: 3}}
	p.call(&kmsg.CreateTopicsRequest{Topics: topics, TimeoutMillis: timeout})
}

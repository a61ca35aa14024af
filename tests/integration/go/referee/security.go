package main

// Both brokers have access control on, and leave open whatever no rule covers. The referee is User:ANONYMOUS.

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	rule       = kmsg.CreateACLsRequestCreation
	ruleFilter = kmsg.DeleteACLsRequestFilter
)

const literal, prefixed = kmsg.ACLResourcePatternTypeLiteral, kmsg.ACLResourcePatternTypePrefixed

func tellNoLogin(p *play) {
	for range 10 {
		p.call(&kmsg.SASLHandshakeRequest{Mechanism: pick(p, "PLAIN", "other")})
		p.call(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("\x00user\x00password")})
	}
}

// anyRule gives each resource a name of its own, and each entry a principal, by which replies are matched.
func (p *play) anyRule() rule {
	r := rule{
		ResourceType:        pick(p, kmsg.ACLResourceTypeTopic, kmsg.ACLResourceTypeGroup),
		ResourcePatternType: pick(p, literal, prefixed),
		Operation:           pick(p, kmsg.ACLOperationRead, kmsg.ACLOperationAll),
		PermissionType:      pick(p, kmsg.ACLPermissionTypeAllow, kmsg.ACLPermissionTypeDeny),
		Host:                pick(p, "*", "10.0.0.0/8"),
	}
	r.ResourceName = fmt.Sprintf("%s%d%d", p.name, r.ResourceType, r.ResourcePatternType)
	r.Principal = fmt.Sprintf("User:%d%d%d%d%d", r.ResourceType, r.ResourcePatternType, r.Operation, r.PermissionType, len(r.Host))
	r.ResourceName, r.Principal = mostly(p, r.ResourceName, ""), mostly(p, r.Principal, "bare")
	r.Host = mostly(p, r.Host, "", "10.0.0.0/33")
	r.ResourceType = mostly(p, r.ResourceType, kmsg.ACLResourceTypeCluster)
	return r
}

func (p *play) anyRuleFilter() ruleFilter {
	like, pattern := p.anyRule(), pick(p, kmsg.ACLResourcePatternTypeAny, kmsg.ACLResourcePatternTypeMatch, literal)
	return ruleFilter{
		ResourceType: pick(p, kmsg.ACLResourceTypeAny, like.ResourceType), ResourcePatternType: pattern,
		ResourceName: new(like.ResourceName + pick(p, "", "", "x")),
		Principal:    mostly(p, nil, &like.Principal), Host: pick(p, nil, &like.Host),
		Operation:      pick(p, kmsg.ACLOperationAny, like.Operation),
		PermissionType: pick(p, kmsg.ACLPermissionTypeAny, like.PermissionType),
	}
}

func tellRules(p *play) {
	create := func() { p.call(&kmsg.CreateACLsRequest{Creations: []rule{p.anyRule()}}) }
	describe := func() {
		f := p.anyRuleFilter()
		p.call(&kmsg.DescribeACLsRequest{
			ResourceType: f.ResourceType, ResourceName: f.ResourceName, ResourcePatternType: f.ResourcePatternType,
			Principal: f.Principal, Host: f.Host, Operation: f.Operation, PermissionType: f.PermissionType,
		})
	}
	p.wander(60, create, create, create, describe, describe, func() {
		p.call(&kmsg.DeleteACLsRequest{Filters: []ruleFilter{p.anyRuleFilter()}})
	})
}

// forbid takes a few rights from the referee on these resources, and leaves it the rest.
func (p *play) forbid(kind kmsg.ACLResourceType, operations []kmsg.ACLOperation, names ...string) {
	var rules []rule
	for _, name := range names {
		r := rule{
			ResourceType: kind, ResourceName: p.name + name, ResourcePatternType: literal, Principal: "User:*",
			Host: "*", Operation: kmsg.ACLOperationAll, PermissionType: kmsg.ACLPermissionTypeAllow,
		}
		rules = append(rules, r)
		for _, operation := range subset(p, operations...) {
			r.Operation, r.PermissionType = operation, kmsg.ACLPermissionTypeDeny
			rules = append(rules, r)
		}
	}
	p.call(&kmsg.CreateACLsRequest{Creations: rules})
}

var rights = []kmsg.ACLOperation{
	kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationDelete, kmsg.ACLOperationDescribe,
	kmsg.ACLOperationAlter, kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs,
}

// tellRights mixes what is allowed with what is not, in the same requests.
func tellRights(p *play) {
	o := newOffice(p, p.oneIn(2))
	o.topics = append(o.topics, p.createTopic("b", 1))
	o.offsets.topics, o.offsets.groups = o.topics, append(o.offsets.groups, p.name+"h")
	o.offsets.commit(outsider(o.offsets.groups[0]))
	p.forbid(kmsg.ACLResourceTypeTopic, rights, "a", "missing")
	p.forbid(kmsg.ACLResourceTypeGroup, rights, "h", "missing")
	p.forbid(kmsg.ACLResourceTypeTransactionalId, rights, "missing")
	// It must still describe this one, to wait for Kafka's markers.
	p.forbid(kmsg.ACLResourceTypeTransactionalId, []kmsg.ACLOperation{kmsg.ACLOperationWrite}, "y")

	c := &catalog{p, [][16]byte{o.topics[0].id, o.topics[1].id}}
	names := []string{o.topics[0].name, o.topics[1].name}
	configs := configurable{p, kmsg.ConfigResourceTypeTopic, names, []string{p.missingTopic().name}, topicSettings}
	p.wander(100, o.writePlainly, o.fetch, o.listOffsets, o.findEpochEnds, o.deleteRecords, o.describeProducers,
		o.addPartitions, o.commitOffsets, o.end, o.describe, o.offsets.fetchOffsets, o.offsets.deleteOffsets,
		o.offsets.inspect, func() { o.offsets.commit(outsider(pick(p, o.offsets.groups...))) }, c.metadata, configs.describe)
	for range 8 {
		p.occasion = "forbidden"
		pick(p, o.offsets.deleteGroups, c.grow, c.delete, configs.amend)()
	}
}

func tellCredentials(p *play) {
	type upsertion = kmsg.AlterUserSCRAMCredentialsRequestUpsertion
	type deletion = kmsg.AlterUserSCRAMCredentialsRequestDeletion
	type described = kmsg.DescribeUserSCRAMCredentialsRequestUser
	user := func() string { return mostly(p, p.name+pick(p, "a", "b", "c"), "") }
	mechanism := func() int8 { return mostly(p, pick[int8](p, 1, 2), 0, 3) }
	for range 20 {
		request := &kmsg.AlterUserSCRAMCredentialsRequest{}
		// Of a fault and a repetition, Kafka reports whichever comes first.
		for _, name := range subset(p, p.name+"a", p.name+"b", "") {
			if p.oneIn(3) {
				request.Deletions = append(request.Deletions, deletion{Name: name, Mechanism: mechanism()})
				continue
			}
			request.Upsertions = append(request.Upsertions, upsertion{
				Name: name, Mechanism: mechanism(), Iterations: mostly(p, pick[int32](p, 4096, 16384), 4095, 16385),
				Salt: []byte("salt"), SaltedPassword: make([]byte, 32),
			})
		}
		p.call(request)
		p.call(&kmsg.DescribeUserSCRAMCredentialsRequest{Users: some(p, 3, func() described { return described{Name: user()} })})
	}
}

func tellQuotas(p *play) {
	type part = kmsg.AlterClientQuotasRequestEntryEntity
	type component = kmsg.DescribeClientQuotasRequestComponent
	type op = kmsg.AlterClientQuotasRequestEntryOp
	user, client := part{Type: "user", Name: new(p.name + "u")}, part{Type: "client-id", Name: new(p.name + "c")}
	for range 25 {
		entity := mostly(p, pick(p, []part{user}, []part{client}, []part{user, client}, []part{user, {Type: "client-id"}}),
			[]part{{Type: "team"}}, []part{user, {Type: "ip"}}, []part{{Type: "user", Name: new("")}})
		var ops []op
		for _, key := range subset(p, "producer_byte_rate", "consumer_byte_rate", mostly(p, "request_percentage", "speed")) {
			ops = append(ops, op{Key: key, Value: mostly(p, pick(p, 1e6, 2e6), 0, -1, 1.5), Remove: p.oneIn(4)})
		}
		p.call(&kmsg.AlterClientQuotasRequest{
			Entries: []kmsg.AlterClientQuotasRequestEntry{{Entity: entity, Ops: ops}}, ValidateOnly: p.oneIn(5),
		})
		p.call(&kmsg.DescribeClientQuotasRequest{Strict: true, Components: each(entity, func(e part) component {
			if e.Name == nil {
				return component{EntityType: e.Type, MatchType: kmsg.QuotasMatchTypeDefault}
			}
			return component{EntityType: e.Type, Match: e.Name, MatchType: mostly[kmsg.QuotasMatchType](p, 0, 1, 2)}
		})})
	}
}

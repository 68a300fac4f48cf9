package opensm

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Effect is the part of a result that a key changes. Its text completes "it changes".
type Effect string

// The effects.
const (
	OnRoutes    Effect = "the routes"
	OnRates     Effect = "the rates of links"
	OnReroutes  Effect = "when failures are routed round"
	OnMulticast Effect = "whether multicast works"
	OnSLs       Effect = "the SLs that hosts use"
	OnTables    Effect = "the VL tables between switches"
	OnPacing    Effect = "how senders are slowed down"
)

// Unmodelled is a line that changes the real fabric in a way that is not simulated.
type Unmodelled struct {
	Key    string
	Line   int
	Effect Effect
}

// unmodelledKeys has the values with which each key changes nothing.
var unmodelledKeys = []struct {
	effect Effect
	keys   string
	idle   string
}{
	{OnRoutes, "port_prof_ignore_file hop_weights_file dimn_ports_file port_search_ordering_file guid_routing_order_file ids_guid_file lid_matrix_dump_file", unset},
	{OnRoutes, "port_profile_switch_nodes port_shifting quasi_ftree_indexing avoid_throttled_links", "FALSE"},
	{OnRoutes, "scatter_ports", "0"},
	{OnRates, "force_link_speed", "0 15"},
	{OnRates, "force_link_speed_ext", "0 31"},
	{OnRates, "force_link_width", "0 255"},
	{OnRates, "fdr10", "0 1"},
	{OnReroutes, "sweep_on_trap", "TRUE"},
	{OnMulticast, "disable_multicast", "FALSE"},

	// Of NVIDIA's version of OpenSM.
	{OnRoutes, "ar_sl_mask", "0xffff"},
	{OnPacing, "mlnx_congestion_control", "0 1"},
	{OnTables, "qos_sw2sw_vlarb_high qos_sw2sw_vlarb_low qos_sw2sw_sl2vl", unset},
	{OnTables, "qos_sw2sw_high_limit", "-1"},
}

// idleKeys is the other keys of OpenSM 3.3.23. They concern the manager itself, its logs, its own traffic
// and the addresses that it gives out, or else a routing engine that is not simulated and gets a warning by its name.
const idleKeys = `m_key sm_key sa_key subnet_prefix m_key_lease_period m_key_protection_level m_key_lookup sweep_interval max_wire_smps max_wire_smps2
	max_smps_timeout console console_port transaction_timeout transaction_retries long_transaction_timeout max_msg_fifo_timeout sm_priority lmc_esp0
	reassign_lids ignore_other_sm single_thread subnet_timeout local_phy_errors_threshold overrun_errors_threshold use_mfttop sminfo_polling_timeout
	polling_retry_number force_heavy_sweep use_ucast_cache log_file log_max_size log_flags force_log_flush accum_log_file log_prefix per_module_logging_file
	keep_pkey_indexes sm_assigned_guid suppress_sl2vl_mad_status_errors dump_files_dir guid_routing_order_no_scatter sa_db_file sa_db_dump exit_on_fatal
	honor_guid2lid_file daemon sm_inactive babbling_port_policy drop_event_subscriptions ipoib_mcgroup_creation_validation mcgroup_join_validation
	use_original_extended_sa_rates_only use_optimized_slvl fsync_high_avail_files perfmgr perfmgr_redir perfmgr_sweep_time_s perfmgr_max_outstanding_queries
	perfmgr_ignore_cas perfmgr_rm_nodes perfmgr_log_errors perfmgr_query_cpi perfmgr_xmit_wait_log perfmgr_xmit_wait_threshold event_db_dump_file
	event_plugin_name event_plugin_options node_name_map_name cc_key cc_max_outstanding_mads cc_sw_cong_setting_credit_mask
	cc_sw_cong_setting_credit_starvation_return_delay cc_ca_cong_setting_trigger_threshold enable_quirks no_clients_rereg prefix_routes_file
	consolidate_ipv6_snm_req sm_sl torus_config do_mesh_analysis lash_start_vl nue_max_num_vls nue_include_switches`

const usualPolicyFile = "/etc/opensm/qos-policy.conf"

// unmodelled takes all the known keys that no part of c has.
func (cr *confReader) unmodelled(c *Conf) (found []Unmodelled) {
	for key := range strings.FieldsSeq(idleKeys) {
		cr.take(key)
	}
	for _, row := range unmodelledKeys {
		for key := range strings.FieldsSeq(row.keys) {
			if entries := cr.take(key); len(entries) > 0 && !isAmong(entries[len(entries)-1].value, row.idle) {
				found = append(found, Unmodelled{key, entries[len(entries)-1].line, row.effect})
			}
		}
	}
	policy := take(cr, "qos_policy_file", usualPolicyFile, filePath)
	if path, err := c.findOptional(policy, usualPolicyFile); c.QoS && (path != "" || err != nil) {
		found = append(found, Unmodelled{policy.Key, policy.Line, OnSLs})
	}
	return found
}

// isAmong reports whether a value is one of some words and numbers.
func isAmong(value, some string) bool {
	n, rest := number(value)
	return slices.ContainsFunc(strings.Fields(some), func(word string) bool {
		other, otherRest := number(word)
		return n == other && rest == otherRest
	})
}

// warnOfUnknownKeys points out each likely slip. It only counts the other keys, of which a vendor's OpenSM has hundreds.
func (cr *confReader) warnOfUnknownKeys() {
	const mostChecked = 1000
	var unknown []entry
	for _, entries := range cr.entries {
		unknown = append(unknown, entries[0])
	}
	slices.SortFunc(unknown, func(a, b entry) int { return a.line - b.line })
	var others []string
	for i, e := range unknown {
		near := func(known string) bool {
			return levenshtein.ComputeDistance(strings.ToLower(e.key), known) <= min(2, len(known)/4)
		}
		if i < mostChecked && slices.ContainsFunc(cr.known, near) {
			cr.WarnAt(e.line, "OpenSM does not know the key %s, and ignores it; did you mean %s?", e.key, cr.known[slices.IndexFunc(cr.known, near)])
		} else {
			others = append(others, e.key)
		}
	}
	if len(others) > 0 {
		cr.WarnAt(cr.entries[others[0]][0].line, "keys that OpenSM 3.3.23 does not have are not simulated: %s", someOf(others))
	}
}

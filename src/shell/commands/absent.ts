/** HBase's commands that Windrow lacks, by what they are for. */
const ABSENT: Readonly<Record<string, string>> = {
  'running a cluster': `assign unassign close_region
    normalize normalizer_switch normalizer_enabled is_in_maintenance_mode get_balancer_decisions
    get_balancer_rejections zk_dump hbck_chore_run catalogjanitor_run catalogjanitor_switch
    catalogjanitor_enabled cleaner_chore_run cleaner_chore_switch cleaner_chore_enabled
    splitormerge_switch splitormerge_enabled list_deadservers list_liveservers list_unknownservers
    clear_deadservers stop_master stop_regionserver regioninfo rit truncate_region
    list_decommissioned_regionservers decommission_regionservers recommission_regionserver`,
  'tuning servers': `wal_roll hlog_roll compact_rs compaction_switch clear_compaction_queues
    clear_block_cache flush_master_store trace snapshot_cleanup_switch snapshot_cleanup_enabled
    get_slowlog_responses get_largelog_responses clear_slowlog_responses update_config
    update_all_config update_rsgroup_config change_sft change_sft_all debug`,
  replication: `add_peer remove_peer list_peers enable_peer disable_peer set_peer_replicate_all
    set_peer_serial set_peer_namespaces append_peer_namespaces remove_peer_namespaces
    set_peer_exclude_namespaces append_peer_exclude_namespaces remove_peer_exclude_namespaces
    show_peer_tableCFs set_peer_tableCFs set_peer_exclude_tableCFs append_peer_exclude_tableCFs
    remove_peer_exclude_tableCFs set_peer_bandwidth list_replicated_tables append_peer_tableCFs
    remove_peer_tableCFs enable_table_replication disable_table_replication get_peer_config
    list_peer_configs update_peer_config peer_modification_switch peer_modification_enabled`,
  quotas: `set_quota list_quotas list_quota_table_sizes list_quota_snapshots list_snapshot_sizes
    enable_rpc_throttle disable_rpc_throttle enable_exceed_throttle_quota
    disable_exceed_throttle_quota`,
  permissions: 'list_security_capabilities grant revoke user_permission',
  procedures: 'list_procedures list_locks abort_procedure',
  'visibility labels': 'add_labels list_labels set_auths get_auths clear_auths set_visibility',
  'groups of servers': `list_rsgroups get_rsgroup add_rsgroup remove_rsgroup balance_rsgroup
    move_servers_rsgroup move_tables_rsgroup move_namespaces_rsgroup move_servers_tables_rsgroup
    move_servers_namespaces_rsgroup get_server_rsgroup get_table_rsgroup remove_servers_rsgroup
    rename_rsgroup alter_rsgroup_config show_rsgroup_config get_namespace_rsgroup`,
}

/** Undefined if HBase has no such command either. */
export function explainAbsence(name: string): string | undefined {
  const topic = Object.keys(ABSENT).find((key) => ABSENT[key]!.split(/\s+/).includes(name))
  return topic && `${name} is an HBase command for ${topic}, which Windrow does not have`
}

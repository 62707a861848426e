# Slurm's accounting database, for slurm.sh. Jobs are then refused without an account.
start_accounting() {
  install -d /run/mysqld
  small='--no-defaults --user=root --datadir=/run/accounts --innodb-log-file-size=8M --innodb-buffer-pool-size=32M'
  # shellcheck disable=SC2086
  mariadb-install-db $small --skip-test-db 2>&1
  # shellcheck disable=SC2086
  mariadbd $small --bind-address=127.0.0.1 --socket=/run/mysqld/mysqld.sock >/var/log/slurm/mariadb.log 2>&1 &
  until mariadb -e 'select 1' 2>&1; do sleep 0.2; done
  mariadb -e "create user slurm@'127.0.0.1' identified by 'pw'; grant all on slurm_acct_db.* to slurm@'127.0.0.1'"
  printf '%s\n' DbdHost=localhost SlurmUser=root LogFile=/var/log/slurm/dbd.log StorageType=accounting_storage/mysql \
    StorageHost=127.0.0.1 StorageUser=slurm StoragePass=pw | install -m 600 /dev/stdin /etc/slurm/slurmdbd.conf
  # With MinJobAge, only the database soon remembers a job.
  printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1 \
    AccountingStorageEnforce=associations,qos MinJobAge=2 JobAcctGatherType=jobacct_gather/linux JobAcctGatherFrequency=4 >>/etc/slurm/slurm.conf
  slurmdbd
  until sacctmgr -n show cluster 2>&1; do sleep 0.2; done
  sacctmgr -i add cluster test
  sacctmgr -i add account def-pi
}

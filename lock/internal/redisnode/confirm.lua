-- Renews the locks without checking the replicas. It is the write that the following WAIT command waits for.
--include settings
--include extend.lua
return holds_all

# Loaded in place of the shell's own trace command, which needs HTrace: HBase 2.5 dropped that.
module Shell
  module Commands
    class Trace < Command
      def help
        'Not available: this shell is older than the HBase client that it runs on.'
      end

      def command(*)
        raise help
      end
    end
  end
end

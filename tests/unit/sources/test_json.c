/* The fields of perf's and Intel's JSON files. */
#include "source_case.h"

#define JSON(text) FILES({"e.json", text})
#define ENTRY(fields) JSON("[{'EventName': 'A', " fields "}]")
/* A good entry follows, which must not be lost. */
#define BAD_ENTRY(fields)                                                                          \
    JSON("[\n{'EventName': 'A', " fields "},\n{'EventName': 'B', 'EventCode': '1'}]"),             \
        .events = "A=unusable; B=1"

#define ARM_TREE(model_text)                                                                       \
    FILES({"arm/n1/e.json", model_text}, {"mapfile.csv", "0x00000000410fd0c0,v1,arm/n1,core"},     \
          {"common.json", "[{'EventName': 'CPU_CYCLES', 'EventCode': '0x11',"                      \
                          "  'BriefDescription': 'Common.'}, {'MetricName': 'ipc'}]"},             \
          {"more.json", "[{'EventName': 'SW_INCR', 'EventCode': '0x00'}]"}),                       \
        .cpu = "0x413fd0c1"

static const SourceCase cases[] = {
    {"every modifier",
     ENTRY("'EventCode': '0XA3', 'UMask': '0x0C', 'CounterMask': '12', 'EdgeDetect': '1',"
           "'Invert': '1', 'AnyThread': '1', 'Counter': '0,2, 3'"),
     .events = "A=ca40ca3@d"},
    {"Intel's new layout, with zeros written out",
     JSON("{'Header': {}, 'Events': [{'EventName': 'A:b=c', 'EventCode': '0x24', 'UMask': '0x01',"
          "'MSRIndex': '0x00', 'MSRValue': '0', 'CounterMask': '0', 'Errata': 'null',"
          "'Deprecated': '0', 'UMaskExt': '0x00', 'Filter': 'na', 'Invert': ''}]}"),
     .events = "A:b=c=124"},
    {"the third of four off-module MSRs",
     ENTRY("'EventCode': '0x2A', 'UMask': '1,2,4,8', 'MSRIndex': '0x3E2', 'MSRValue': '0x1'"),
     .events = "A=42a,1"},
    {"no umask means 0", ENTRY("'EventCode': '0x63', 'EdgeDetect': '1'"), .events = "A=40063"},
    {"bits beyond the first 32",
     ENTRY("'EventCode': '0x24', 'UMask': '0x01', 'UMaskExt': '0x02', 'Equal': '1'"),
     .events = "A=21000000124"},
    {"a umask of 16 bits", ENTRY("'EventCode': '0x24', 'UMask': '0x201'"),
     .events = "A=20000000124"},
    {"a whole config", ENTRY("'ConfigCode': '0x123456789'"), .events = "A=123456789"},
    {"AMD's codes have 12 bits", ENTRY("'EventCode': '0x18e', 'UMask': '0x07'"),
     .cpu = "AuthenticAMD-25-1", .events = "A=10000078e"},

    {"an MSR value keeps all 64 bits",
     ENTRY("'EventCode': '0xB7, 0xBB', 'UMask': '0x1', 'MSRIndex': '0x1a6, 0x1a7',"
           "'MSRValue': '0x8000000000000001'"),
     .events = "A=1b7,8000000000000001"},
    {"the second MSR takes the second umask",
     ENTRY("'EventCode': '0xB7', 'UMask': '0x01,0x02', 'MSRIndex': '0x1a7', 'MSRValue': '0x100'"),
     .events = "A=2b7,100"},
    {"the second MSR takes the second code",
     ENTRY("'EventCode': '0x2A,0x2B', 'UMask': '0x01', 'MSRIndex': '0x1A7', 'MSRValue': '0x100'"),
     .events = "A=12b,100"},
    {"a frontend value",
     ENTRY("'EventCode': '0xc6', 'UMask': '0x1', 'MSRIndex': '0x3F7', 'MSRValue': '0x11'"),
     .events = "A=1c6,11"},
    {"a latency threshold may be 0",
     ENTRY("'EventCode': '0xb', 'UMask': '0x10', 'MSRIndex': '0x3F6'"), .events = "A=100b"},
    {"the offcore template",
     JSON("[{'EventName': 'OFFCORE_RESPONSE', 'EventCode': '0xB7', 'UMask': '0x1'}]"),
     .events = "OFFCORE_RESPONSE=unusable", .reason = "no MSR value"},

    {"fixed counters",
     JSON("[{'EventName': 'INST_RETIRED.ANY', 'Counter': 'Fixed counter 1'},"
          " {'EventName': 'cpu_clk_unhalted.thread', 'EventCode': '0xA'},"
          " {'EventName': 'CPU_CLK_UNHALTED.THREAD_ANY', 'UMask': '0x2', 'AnyThread': '1'},"
          " {'EventName': 'CPU_CLK_UNHALTED.REF', 'EventCode': '0x3c', 'Counter': '0,1'},"
          " {'EventName': 'OTHER.CYCLES', 'UMask': '0x2', 'Counter': 'Fixed counter 1'},"
          " {'EventName': 'TOPDOWN.SLOTS', 'UMask': '0x4', 'Counter': '35'}]"),
     .events = "INST_RETIRED.ANY=c0; cpu_clk_unhalted.thread=3c; "
               "CPU_CLK_UNHALTED.THREAD_ANY=20003c; CPU_CLK_UNHALTED.REF=300; OTHER.CYCLES=3c; "
               "TOPDOWN.SLOTS=400"},

    {"deprecation and errata",
     JSON("[{'EventName': 'A', 'EventCode': '1', 'Deprecated': '1', 'Errata': 'X1, X2'},"
          " {'EventName': 'B', 'EventCode': '2',"
          "  'BriefDescription': 'This event is deprecated. Refer to new event C.D.'},"
          " {'EventName': 'C', 'EventCode': '3', 'BriefDescription': '[This event is alias to "
          "B]'}]"),
     .events = "A=1 deprecated errata X1, X2; B=2 deprecated for C.D; C=3"},
    {"the brief description comes first",
     JSON("[{'EventName': 'A', 'EventCode': '1', 'PublicDescription': 'Long.'},"
          " {'EventName': 'B', 'EventCode': '2', 'PublicDescription': 'Long.',"
          "  'BriefDescription': 'Brief.'}]"),
     .events = "A=1; B=2", .descriptions = "e.json: Long.\ne.json: Brief.\n"},
    {"only core events, each with its PMU",
     JSON("[{'EventName': 'A', 'EventCode': '1', 'Unit': 'cpu_core'},"
          " {'EventName': 'A', 'EventCode': '2', 'Unit': 'cpu_atom'},"
          " {'EventName': 'U', 'EventCode': '3', 'Unit': 'iMC'}, {'Unit': 'core'},"
          " {'EventName': 'M', 'MetricName': 'm', 'MetricExpr': 'A'}, {'MATRIX_REQUEST': 'R'}]"),
     .events = "cpu_core/A=1; cpu_atom/A=2"},
    {"a file of metrics", JSON("{'Header': {}, 'Metrics': [{'MetricName': 'm'}]}"),
     .warning = NULL},

    {"Arm's standard events",
     ARM_TREE("[{'ArchStdEvent': 'cpu_cycles'}, {'ArchStdEvent': 'ipc'},"
              " {'ArchStdEvent': 'SW_INCR', 'BriefDescription': 'Own.'},"
              " {'EventName': 'WIDE', 'EventCode': '0x4005'}]"),
     .events = "CPU_CYCLES=11; SW_INCR=0; WIDE=4005",
     .descriptions = "arm/n1/e.json: Common.\narm/n1/e.json: Own.\narm/n1/e.json: -\n"},
    {"an undefined standard event", ARM_TREE("[{'ArchStdEvent': 'X'}]"), .events = "X=unusable",
     .reason = "no file defines"},
    {"a standard event outside its tree", JSON("[{'ArchStdEvent': 'X'}]"), .cpu = "0x410fd0c0",
     .events = "X=unusable", .reason = "keep it in perf's tree"},
    {"an x86 event on Arm", BAD_ENTRY("'EventCode': '1', 'UMask': '1'"), .cpu = "0x410fd0c0",
     .reason = "no UMask"},

    {"an unknown MSR", BAD_ENTRY("'EventCode': '1', 'MSRIndex': '0x3E4', 'MSRValue': '1'"),
     .reason = "e.json:2: it needs MSR 0x3e4"},
    {"an offcore MSR without a value", BAD_ENTRY("'EventCode': '0xb7', 'MSRIndex': '0x1a6'"),
     .reason = "no MSR value"},
    {"a value without an MSR", BAD_ENTRY("'EventCode': '0xb7', 'MSRValue': '1'"),
     .reason = "no MSRIndex"},
    {"a value above 64 bits",
     BAD_ENTRY("'EventCode': '1', 'MSRIndex': '0x1a6', 'MSRValue': '0x10000000000000000'"),
     .reason = "MSRValue is"},
    {"hex without its prefix", BAD_ENTRY("'EventCode': 'B7'"), .reason = "EventCode is 'B7'"},
    {"a list without a comma", BAD_ENTRY("'EventCode': '1 2'"), .reason = "EventCode is '1 2'"},
    {"a negative number", BAD_ENTRY("'EventCode': '1', 'UMask': '-1'"), .reason = "UMask is '-1'"},
    {"a code too wide for Intel", BAD_ENTRY("'EventCode': '0x18e'"), .reason = "up to 0xff"},
    {"a flag that would spill", BAD_ENTRY("'EventCode': '1', 'Invert': '2'"), .reason = "Invert"},
    {"a JSON number", BAD_ENTRY("'EventCode': 60"), .reason = "put it in quotes"},
    {"no encoding", BAD_ENTRY("'Counter': '0'"), .reason = "neither"},
    {"a filter", BAD_ENTRY("'EventCode': '1', 'Filter': 'in_tx=1'"), .reason = "'in_tx=1'"},
    {"entries without a name",
     JSON("[{'EventName': 'A', 'EventCode': '1'},\n{'EventCode': '2'},\nnull]"), .events = "A=1",
     .warning = "e.json:2: skipped an entry that has no EventName (2 in this file)"},

    {"byte order mark, CRLF and another extension",
     FILES({"events.txt", "\xef\xbb\xbf\r\n[{'EventName': 'A',\r\n'EventCode': '1'}]\r\n"}),
     .events = "A=1"},
    {"a file cut short", JSON("[{'EventName': 'A', 'EventCode': '1'},\n{'Event"),
     .error = "e.json:2: "},
    {"an empty file", JSON(""), .error = "e.json:1: "},
    {"other JSON", JSON("{'listen': ':1'}"), .error = "e.json:1: expected an array of events"},
    {"events that are no array", JSON("{'Header': {},\n'Events': 1}"), .error = "e.json:2: "},
};

int main(void) {
    return RUN_ROWS(cases, test_source_case);
}

#include "status_page/parts.h"

void page_write_status(Buffer *out, Status status) {
    static const char *const tones[] = {
        [STATUS_OK] = "good",           [STATUS_PARTIAL] = "warn",
        [STATUS_PAUSED] = "warn",       [STATUS_NO_PMU] = "bad",
        [STATUS_UNSUPPORTED] = "plain", [STATUS_DENIED] = "bad",
        [STATUS_ERROR] = "bad",         [STATUS_STARVED] = "bad",
        [STATUS_PENDING] = "plain",     [STATUS_TOO_FEW_ROUNDS] = "plain",
        [STATUS_IMPLAUSIBLE] = "bad",
    };
    html_printf(out, "<span class='tag %s'>%s</span>", tones[status], status_name(status));
}

void page_write_remedy(Buffer *out, const char *remedy) {
    if (!*remedy)
        return;
    html_printf(out, "<p class='note'><b>Remedy:</b> ");
    html_prose(out, remedy);
    html_printf(out, "</p>");
}

void page_write_core_type(Buffer *out, const DomainSnapshot *domain) {
    if (domain->core_type)
        html_printf(out, " <span class='tag plain'>%s cores</span>", domain->core_type);
}

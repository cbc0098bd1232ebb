/* The three answers at the top. */
#include "summary/answers.h"

#include "status_page/parts.h"

static void write_answer(Buffer *out, const Answer *answer) {
    html_printf(out, "<div class='card answer'><h2>%s</h2><p class='big %s'>%s</p><p class='note'>",
                answer->question, answer->tone, answer->text);
    if (answer->status != STATUS_OK) {
        page_write_status(out, answer->status);
        html_printf(out, " ");
    }
    html_prose(out, answer->detail);
    html_printf(out, "</p></div>\n");
}

void page_write_answers(Buffer *out, const Snapshot *snapshot) {
    Answer answers[MAX_ANSWERS];
    size_t n_answers = answers_of(snapshot, answers);
    html_printf(out, "<section id='summary' class='answers'>\n");
    for (size_t i = 0; i < n_answers; i++)
        write_answer(out, &answers[i]);
    html_printf(out, "</section>\n");
}

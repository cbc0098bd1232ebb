#include "catalog/sources/uncore_losses.h"

#include <fnmatch.h>

#include "base/macros.h"
#include "base/text.h"

#define ANY_CPU ""
#define SANDY_BRIDGE_EP "GenuineIntel-6-2D"
#define IVY_BRIDGE_EP "GenuineIntel-6-3E"
#define SAPPHIRE_RAPIDS "GenuineIntel-6-8F"
#define EMERALD_RAPIDS "GenuineIntel-6-CF"

typedef struct Names {
    const char *cpu, *glob;
} Names;

/* On QPI it marks the second and third group of flits, and all that is for one class of messages or
 * one virtual network. */
static const Names with_ninth_bit[] = {
    {ANY_CPU, "UNC_Q_?xL_FLITS_G[12].*"},
    {ANY_CPU, "UNC_Q_RxL_CYCLES_NE_*"},
    {ANY_CPU, "UNC_Q_RxL_INSERTS_*"},
    {ANY_CPU, "UNC_Q_RxL_OCCUPANCY_*"},
    {ANY_CPU, "UNC_Q_RxL_STALLS_*"},
    {ANY_CPU, "UNC_Q_RxL_CREDITS_CONSUMED_*"},
    {ANY_CPU, "UNC_Q_TxR_*"},
    {ANY_CPU, "UNC_Q_VNA_CREDIT_*"},
    {ANY_CPU, "UNC_Q_CTO_COUNT"},
    {ANY_CPU, "UNC_Q_MATCH_MASK"},
    {SANDY_BRIDGE_EP, "UNC_P_*_TRANSITION_CYCLES"},
    {SANDY_BRIDGE_EP, "UNC_P_FREQ_MIN_*"},
    {SANDY_BRIDGE_EP, "UNC_P_FREQ_TRANS_CYCLES"},
    {SANDY_BRIDGE_EP, "UNC_U_MSG_CHNL_SIZE_COUNT*"},
    {SANDY_BRIDGE_EP, "UNC_U_PHOLD_CYCLES*"},
    {SANDY_BRIDGE_EP, "UNC_U_RACU_REQUESTS*"},
    {IVY_BRIDGE_EP, "UNC_P_DELAYED_C_STATE_ABORT*"},
    {IVY_BRIDGE_EP, "UNC_P_PKG_C_EXIT_LATENCY*"},
    {IVY_BRIDGE_EP, "UNC_P_PKG_C_STATE_RESIDENCY*"},
};

/* On other units a sub-event may have the umask 0, as the first bank of a rank does. */
static const Names with_selector[] = {
    {ANY_CPU, "UNC_CHA_*.*"},
    {ANY_CPU, "UNC_M2M_*.*"},
    {ANY_CPU, "UNC_M2HBM_*.*"},
    {ANY_CPU, "UNC_B2CMI_*.*"},
    {ANY_CPU, "UNC_UPI_*.*"},
    {ANY_CPU, "UNC_P_POWER_STATE_OCCUPANCY.*"},
    {ANY_CPU, "UNC_Q_MESSAGE.*"},
    {SAPPHIRE_RAPIDS, "UNC_M2*M_CMS_CLOCKTICKS"},
    {SAPPHIRE_RAPIDS, "UNC_IIO_NUM_TGT_MATCHED_REQ_OF_CPU"},
    {EMERALD_RAPIDS, "UNC_M2*M_CMS_CLOCKTICKS"},
    {EMERALD_RAPIDS, "UNC_IIO_NUM_TGT_MATCHED_REQ_OF_CPU"},
};

static bool is_among(const Names *rows, size_t n_rows, const CpuId *cpu_id, const char *name) {
    for (const Names *row = rows; row < rows + n_rows; row++)
        if (text_starts_with(cpu_id->text, row->cpu) && fnmatch(row->glob, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool uncore_has_ninth_bit(const CpuId *cpu_id, const char *name) {
    return is_among(with_ninth_bit, ARRAY_SIZE(with_ninth_bit), cpu_id, name);
}

bool uncore_needs_selector(const CpuId *cpu_id, const char *name) {
    return is_among(with_selector, ARRAY_SIZE(with_selector), cpu_id, name);
}

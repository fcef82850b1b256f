/* Made by tools/fit-polynomials. Coefficients go from the lowest power up. */
#pragma once

/* clang-format off */

/* sin x = x + x^3 P(x^2) on [0, 0.79], within 2^-27.8 */
static const float sin_terms[] = {
   -1.66666538e-01F, 8.33210628e-03F, -1.95078464e-04F,
};

/* cos x = 1 + x^2 P(x^2) on [0, 0.79], within 2^-32.9 */
static const float cos_terms[] = {
   -5.00000000e-01F, 4.16666456e-02F, -1.38873036e-03F, 2.44312014e-05F,
};

/* tan x = x + x^3 P(x^2) on [0, 0.79], within 2^-25.6 */
static const float tan_terms[] = {
   3.33331406e-01F, 1.33392230e-01F, 5.33759072e-02F, 2.45575365e-02F,
   2.91369646e-03F, 9.50855389e-03F,
};

/* asin x = x + x^3 P(x^2) on [0, 0.5], within 2^-27.6 */
static const float asin_terms[] = {
   1.66667521e-01F, 7.49530941e-02F, 4.54691499e-02F, 2.41847783e-02F,
   4.21583056e-02F,
};

/* atan x = x + x^3 P(x^2) on [0, 1], within 2^-25.8 */
static const float atan_terms[] = {
   -3.33331525e-01F, 1.99937686e-01F, -1.42110243e-01F, 1.06658928e-01F,
   -7.55199343e-02F, 4.32094261e-02F, -1.63665209e-02F, 2.92035984e-03F,
};

/* sinh x = x + x^3 P(x^2) on [0, 1], within 2^-25.3 */
static const float sinh_terms[] = {
   1.66667163e-01F, 8.33027158e-03F, 2.03732154e-04F,
};

/* tanh x = x + x^3 P(x^2) on [0, 0.625], within 2^-27.7 */
static const float tanh_terms[] = {
   -3.33332807e-01F, 1.33314058e-01F, -5.37365153e-02F, 2.06281673e-02F,
   -5.69229620e-03F,
};

/* atanh x = x + x^3 P(x^2) on [0, 0.172], within 2^-30.2 */
static const float atanh_terms[] = {
   3.33333880e-01F, 1.99887574e-01F, 1.49369419e-01F,
};

/* exp x = 1 + x + x^2 P(x) on [-0.35, 0.35], within 2^-28.1 */
static const float exp_terms[] = {
   4.99999940e-01F, 1.66665167e-01F, 4.16682810e-02F, 8.36924836e-03F,
   1.38207886e-03F,
};

/* log(1 + x) = x + x^2 P(x) on [-0.293, 0.415], within 2^-25.0 */
static const float log_terms[] = {
   -4.99999911e-01F, 3.33339512e-01F, -2.50017613e-01F, 1.99619561e-01F,
   -1.65707394e-01F, 1.49202734e-01F, -1.43050715e-01F, 8.72230679e-02F,
};

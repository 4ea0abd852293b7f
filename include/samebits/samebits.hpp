#pragma once

#include "samebits/accumulator.hpp"
#include "samebits/device.hpp"
#include "samebits/dtype.hpp"
#include "samebits/error.hpp"
#include "samebits/judge.hpp"
#include "samebits/select.hpp"
#include "samebits/shape.hpp"
#include "samebits/streams.hpp"
#include "samebits/sum.hpp"
#include "samebits/tensor.hpp"
#include "samebits/threads.hpp"

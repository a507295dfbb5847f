"""A Fortran 2003 module."""

from string import Template

from noansatz.output.exports.source import ARRAYS, Source, commented, listed
from noansatz.output.exports.tabulating import CurveTable

# A statement may run over 255 lines at most.
_NUMBERS_IN_STATEMENT = 600

_MODULE = Template("""\
module ${name}_fit
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
  implicit none
  private
  integer, parameter :: dp = kind(1d0)
  integer, parameter, public :: ${name}_variations = $variations
$declarations
contains

  ! The weights of a cubic through the four nodes around x, and the index of the first of them.
  pure subroutine ${name}_weights(nodes, x, first, w)
    real(dp), intent(in) :: nodes(:), x
    integer, intent(out) :: first
    real(dp), intent(out) :: w(0:3)
    integer :: low, high, middle, i, j
    low = 2
    high = size(nodes) - 1
    do while (high - low > 1)
      middle = (low + high) / 2
      if (nodes(middle) <= x) then
        low = middle
      else
        high = middle
      end if
    end do
    first = low - 1
    w = 1
    do i = 0, 3
      do j = 0, 3
        if (j /= i) w(i) = w(i) * (x - nodes(first + j)) / (nodes(first + i) - nodes(first + j))
      end do
    end do
  end subroutine
$functions
end module
""")

_DECLARATIONS = Template("""
  public :: ${f}, &
    ${f}_error, ${f}_variation
  real(dp), parameter, public :: ${f}_min = $low
  real(dp), parameter, public :: ${f}_max = $high
  real(dp) :: mean_nodes_$number($m), means_$number($m), nodes_$number($n), scales_$number($n)
  integer :: steps_$number($size)
$data""")

_FUNCTIONS = Template("""
  elemental real(dp) function ${f}(x)
    real(dp), intent(in) :: x
    real(dp) :: w(0:3)
    integer :: first
    ${f} = ieee_value(x, ieee_quiet_nan)
    if (.not. (x >= ${f}_min .and. &
               x <= ${f}_max)) return
    call ${name}_weights(mean_nodes_$number, x, first, w)
    ${f} = sum(w * means_$number(first:first + 3))
  end function

  elemental real(dp) function ${f}_variation(x, k) result(shift)
    real(dp), intent(in) :: x
    integer, intent(in) :: k
    real(dp) :: w(0:3)
    integer :: first, i
    shift = ieee_value(x, ieee_quiet_nan)
    if (k < 1 .or. k > ${name}_variations) return
    if (.not. (x >= ${f}_min .and. &
               x <= ${f}_max)) return
    call ${name}_weights(nodes_$number, x, first, w)
    shift = 0
    do i = first, first + 3
      shift = shift + w(i - first) * scales_$number(i) * steps_$number((i - 1) * $variations + k)
    end do
  end function

  elemental real(dp) function ${f}_error(x) result(error)
    real(dp), intent(in) :: x
    integer :: k
    error = 0
    do k = 1, ${name}_variations
      error = error + ${f}_variation(x, k)**2
    end do
    error = sqrt(error)
  end function
""")


def fortran_module(source: Source) -> str:
    shared = {"name": source.name, "variations": source.variations}
    fields = [
        shared | _table_fields(table, number) | {"f": identifier}
        for number, (identifier, table) in enumerate(source.tables.items(), 1)
    ]
    module = _MODULE.substitute(
        shared,
        declarations="".join(map(_DECLARATIONS.substitute, fields)),
        functions="".join(map(_FUNCTIONS.substitute, fields)),
    )
    return f"{commented(source, '!', 1)}\n{module}"


def _table_fields(table: CurveTable, number: int) -> dict[str, object]:
    statements = []
    for key in ARRAYS:
        values = list(map(_literal, getattr(table, key).ravel().tolist()))
        for start in range(0, len(values), _NUMBERS_IN_STATEMENT):
            part = values[start : start + _NUMBERS_IN_STATEMENT]
            section = f"{key}_{number}({start + 1}:{start + len(part)})"
            statements.append(f"  data {section} / &\n{listed(part, ' &')} /\n")
    low, high = map(_literal, table.nodes[[0, -1]].tolist())
    sizes = {"m": len(table.means), "n": len(table.nodes), "size": table.steps.size}
    return sizes | {"number": number, "low": low, "high": high, "data": "".join(statements)}


def _literal(value: float) -> str:
    text = repr(value).replace("e", "d")
    return text if isinstance(value, int) or "d" in text else f"{text}d0"
